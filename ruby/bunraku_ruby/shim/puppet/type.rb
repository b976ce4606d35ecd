module Puppet
  # A resource type, as functions and facts see it.
  class Type
    extend Bunraku::Incomplete

    # What `Puppet::Type.type` gives.
    class Known
      include Bunraku::Incomplete::Instances

      attr_reader :name, :key_attributes

      def initialize(name, key_attributes, isomorphic)
        @name = name.to_sym
        @key_attributes = key_attributes.map(&:to_sym)
        @isomorphic = isomorphic
      end

      def isomorphic?() @isomorphic end
      def validattr?(attribute) Bunraku::Channel.ask('code', 'attribute?', name.to_s, attribute.to_s) end
      alias valid_parameter? validattr?
      def to_s() "Puppet::Type::#{name.capitalize}" end
    end

    def self.metaparams() Bunraku::Channel.ask('code', 'metaparameters').map(&:to_sym) end
    def self.metaparam?(name) metaparams.include?(name.to_sym) end

    def self.type(name)
      found = Bunraku::Channel.ask('resource type', name.to_s.downcase)
      found && Known.new(*found)
    end
  end

  # A function's helper may define subclasses of these, which only an agent would use.
  class Parameter; extend Bunraku::Incomplete; end
  class Property < Parameter; end
  class Provider; extend Bunraku::Incomplete; end
end

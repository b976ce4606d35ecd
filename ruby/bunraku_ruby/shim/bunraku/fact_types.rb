module Bunraku
  # Resource types as facts use them. The whole abstraction layer is loaded only for a fact that needs it.
  module FactTypes
    # Stands for a type or a resource, and makes the real one when it must.
    class Lazy < BasicObject
      def initialize(&maker) @maker = maker end
      def method_missing(...) (@real ||= @maker.call).public_send(...) end
    end

    class << self
      def load
        return if @loaded

        @loaded = true
        require_relative '../ral/base'
        Plugins.folders = Channel.ask('libraries')
      end

      # stdlib's facts make an empty package and service in every run, only to learn which provider each would get.
      def lazy_type(name)
        type = Lazy.new { real_type(name) }
        maker = ->(given) { ::Bunraku::FactTypes.lazy_resource(name, given) }
        [:new, :"new#{name}"].each { |method| (class << type; self; end).define_method(method, &maker) }
        type
      end

      def lazy_resource(name, given)
        resource = Lazy.new { real_type(name).new(given) }
        (class << resource; self; end).define_method(:[]) do |attribute|
          next method_missing(:[], attribute) if attribute != :provider || given.key?(:provider)

          ::Bunraku::Channel.ask('default provider', name.to_s).to_sym
        end
        resource
      end

      def real_type(name)
        load
        Puppet::Type.type(name)
      end
    end
  end
end

def (Puppet::Type).type(name)
  %w[package service].include?(name.to_s) ? Bunraku::FactTypes.lazy_type(name) : Bunraku::FactTypes.real_type(name)
end

def (Puppet::Resource).indirection
  Bunraku::FactTypes.load
  indirection
end

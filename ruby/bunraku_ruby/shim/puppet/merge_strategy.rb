module Puppet
  module Pops
    # One of Hiera's ways to merge. Python has the rules.
    class MergeStrategy
      include Bunraku::Incomplete::Instances
      extend Bunraku::Incomplete

      # A strategy's name, or a hash of that and its options.
      attr_reader :configuration

      def self.strategy(merge) merge.is_a?(MergeStrategy) ? merge : new(merge || 'default') end
      def self.merge(upper, lower, merge) strategy(merge).merge(upper, lower) end
      def initialize(configuration) @configuration = configuration.is_a?(Symbol) ? configuration.to_s : configuration end
      def merge(upper, lower) Types.ask('merge', configuration, upper, lower) end
    end
  end
end

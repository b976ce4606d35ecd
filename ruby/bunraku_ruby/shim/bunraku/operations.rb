require_relative 'functions'
require_relative 'templates'

module Bunraku
  # What Python may call.
  module Operations
    extend Functions
    extend Templates

    class << self
      def call_block(block, arguments) block.call(*arguments) end

      def watch_outside() Outside.watch! end

      def load_data_type(path, text)
        Code.run('plugin', path, text)
        Puppet::DataTypes.last
      end

      def describe_type(path, text, name) part('TypeReading', 'type_reading').describe(path, text, name) end
      def parse_title(name, number, title) TypeReading.parse_title(name, number, title) end
      def applying(step, *arguments) part('Applying', 'applying').public_send(step, *arguments) end
      def process_report(...) part('Reporting', 'reporting').process(...) end
      def resolve_facts(...) part('Facts', 'facts').resolve(...) end

      private

      # These change what the shim does, so each is loaded only in a fork of its own.
      def part(constant, file)
        require_relative file
        Bunraku.const_get(constant)
      end
    end
  end
end

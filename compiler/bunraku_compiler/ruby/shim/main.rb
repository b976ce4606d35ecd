# The sidecar: runs modules' templates, functions and types for the compiler. Its arguments are the modules' lib folders.

trap('INT', 'SYSTEM_DEFAULT') # Ctrl-C is the command's to report.

require 'json'
require_relative 'channel'
require_relative 'values'
require_relative 'puppet'
require_relative 'catalog'
require_relative 'scope'
require_relative 'functions'
require_relative 'types'
require_relative 'templates'
require_relative 'loading'

module Bunraku
  # What the compiler may ask for.
  module Requests
    extend Functions
    extend Types
    extend Templates

    def self.run(compile, operation, *arguments)
      Functions.forget_instances if compile != @compile
      @compile = compile
      Values.encode(public_send(operation, *Values.decode(arguments)))
    end

    def self.existing_methods(names, code)
      Loading.libraries_for(code)
      modules = ObjectSpace.each_object(Module).reject(&:singleton_class?).flat_map { |each| [each, each.singleton_class] }
      names.select { |name| modules.any? { |each| each.method_defined?(name, false) || each.private_method_defined?(name, false) } }
    end

    def self.block(number, arguments)
      Values.blocks.fetch(number).call(*arguments)
    end
  end
end

Bunraku::Loading.start(ARGV.slice!(0..))
Bunraku::Channel.serve

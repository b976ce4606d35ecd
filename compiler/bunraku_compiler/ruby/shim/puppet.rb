# The parts of Puppet's Ruby API that modules use while a catalog is compiled.

module Kernel
  def _(text) text end
  def n_(one, many, count) count == 1 ? one : many end
end

PSON = JSON

class Object
  def to_pson(*) to_json end
end

module Puppet
  class Error < RuntimeError
    def initialize(message = nil, *) super(message) end
  end
  class ParseError < Error; end
  ParseErrorWithIssue = ParseError
  class DevError < Error; end
  class ResourceError < Error; end
  class ExecutionFailure < Error; end

  module DataBinding
    LookupError = ParseError
  end

  module Logging
    %i[debug info notice warning err alert emerg crit].each do |level|
      define_method(level) do |*words, &block|
        Bunraku::Channel.ask('log', level.to_s, block ? block.call.to_s : words.join(' ')) unless level == :debug || Bunraku::Types.loading
        nil
      end
    end

    def deprecation_warning(message, *) warning(message) end
    def warn_once(_kind, _key, message, *) warning(message) end
  end
  extend Logging

  # Both `Puppet[:name]` and `Puppet.settings[:name]`.
  def self.[](name) Bunraku::Types.loading ? Bunraku::Unneeded : Bunraku::Channel.ask('setting', name.to_s) end
  def self.settings() self end
  def self.value(name) self[name] end
  PUPPETVERSION = ENV.fetch('BUNRAKU_PUPPET_RELEASE')
  def self.version() PUPPETVERSION end
  def self.features() Features end

  def self.lookup(key)
    case key
    when :global_scope then Bunraku::Scope.new(nil)
    when :current_environment then Bunraku::Environment.new
    when :trusted_information then Bunraku::Node.new.trusted
    else block_given? ? yield : raise(Error, "Puppet.lookup(#{key.inspect}) is not among the parts of Puppet's Ruby API that bunraku provides")
    end
  end

  # `Puppet.features.json?` says whether that library is there.
  module Features
    def self.add(*) end

    def self.method_missing(name, *)
      return super unless name.end_with?('?')
      return name == :posix? if %i[posix? microsoft_windows? root?].include?(name)

      require name.to_s.chop
      true
    rescue LoadError
      false
    end
  end

  module Util
    def self.absolute_path?(path, platform = :posix)
      path.to_s.match?(platform == :windows ? %r{\A(?:[a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}i : %r{\A/})
    end

    def self.symbolizehash(table) table.transform_keys(&:to_sym) end
    def self.deterministic_rand_int(seed, max) Random.new(seed).rand(max) end
    def self.deterministic_rand(seed, max) deterministic_rand_int(seed, max).to_s end

    def self.which(program)
      ENV.fetch('PATH', '').split(':').map { |folder| File.expand_path(program, folder) }.find { |path| File.file?(path) && File.executable?(path) }
    end

    module Package
      def versioncmp(left, right) Bunraku::Channel.ask('versioncmp', left, right) end
      module_function :versioncmp
    end

    module Warnings
      def warnonce(message) Puppet.warning(message) end
      module_function :warnonce
    end

    module Yaml
      def self.safe_load(text, classes = [], *)
        require 'yaml'
        YAML.safe_load(text, permitted_classes: classes, aliases: true) || false
      end

      def self.safe_load_file(path, classes = []) safe_load(File.read(path), classes) end
    end

    module Platform
      def self.windows?() false end
      def self.jruby?() false end
    end

    module Json
      ParseError = JSON::ParserError
      def self.load(text, *) JSON.parse(text) end
      def self.dump(value, options = {}) options[:pretty] ? JSON.pretty_generate(value) : JSON.generate(value) end
    end

    module Execution
      def self.execute(command, options = { failonfail: true, combine: true })
        output = IO.popen(command, err: options[:combine] ? %i[child out] : File::NULL, &:read)
        raise ExecutionFailure, "The command returned #{$?.exitstatus}: #{output}" if options[:failonfail] && !$?.success?

        output
      end
    end
  end

  module FileSystem
    def self.exist?(path) File.exist?(path) end
    def self.file?(path) File.file?(path) end
    def self.directory?(path) File.directory?(path) end
    def self.read(path, **options) File.read(path, **options) end
  end

  module Pops
    module Types
      class PAnyType < Bunraku::Values::Held
        def instance?(value) Bunraku::Channel.ask('instance?', self, value) end
        def assignable?(other) Bunraku::Channel.ask('assignable?', self, other) end
      end

      class PCatalogEntryType < PAnyType
        attr_reader :type_name, :title
        alias class_name title

        def initialize(number, text, type_name, title)
          super(number, text)
          @type_name = type_name
          @title = title
        end
      end
      class PResourceType < PCatalogEntryType; end
      class PClassType < PCatalogEntryType; end

      class PSensitiveType
        class Sensitive
          def initialize(value) @value = value end
          def unwrap() @value end
          def to_s() 'Sensitive [value redacted]' end
          def inspect() "#<#{self}>" end
          def ==(other) other.is_a?(Sensitive) && other.unwrap == @value end
          alias eql? ==
          def hash() @value.hash end
          def encode_with(*) raise TypeError, 'A Sensitive value cannot be written as YAML. Unwrap it first' end
        end
      end

      class PBinaryType
        class Binary
          attr_reader :binary_buffer

          def self.from_base64(text) new(text.unpack1('m')) end
          def self.from_binary_string(bytes) new(bytes) end
          def self.from_string(text) new(text) end
          def initialize(bytes) @binary_buffer = bytes.b end
          def to_s() [binary_buffer].pack('m0') end
          def length() binary_buffer.length end
          def ==(other) other.is_a?(Binary) && other.binary_buffer == binary_buffer end
        end
      end

      Deferred = Struct.new(:name, :arguments)

      module TypeCalculator
        def self.singleton() self end
        def self.instance?(type, value) type.instance?(value) end
        def self.infer(value) Bunraku::Channel.ask('infer', value, false) end
        def self.infer_set(value) Bunraku::Channel.ask('infer', value, true) end
      end

      class TypeParser
        def self.singleton() new end
        def parse(text, *) Bunraku::Channel.ask('parse_type', text) end
      end
    end
  end
end

# While a catalog is compiled, the facts that matter are the node's.
module Facter
  def self.[](name) value(name) end
  def self.fact(name) value(name) end

  def self.value(name)
    Bunraku::Types.unsure = true
    return nil if Bunraku::Types.loading

    raise Puppet::Error, "Facter.value(#{name.inspect}) would read the server's own facts, which is not supported. Use the node's, in $facts"
  end
end

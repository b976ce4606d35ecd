# The parts of Puppet's Ruby API that modules use while a catalog is compiled.

module Kernel
  def _(text) text end
  def n_(one, many, count) count == 1 ? one : many end
end

PSON = JSON

module Puppet
  class Error < RuntimeError
    def initialize(message = nil, *) super(message) end
  end
  class ParseError < Error; end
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
  def self.lookup(key) key == :global_scope ? Bunraku::Scope.new(nil) : yield end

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

    def self.deterministic_rand_int(seed, max) Random.new(seed).rand(max) end
    def self.deterministic_rand(seed, max) deterministic_rand_int(seed, max).to_s end

    def self.which(program)
      ENV.fetch('PATH', '').split(':').map { |folder| File.expand_path(program, folder) }.find { |path| File.file?(path) && File.executable?(path) }
    end

    module Package
      def self.versioncmp(left, right) Bunraku::Channel.ask('versioncmp', left, right) end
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
    def self.read(path, **options) File.read(path, **options) end
  end

  class Module
    attr_reader :name, :path

    def self.find(name, *)
      path = Bunraku::Channel.ask('module_path', name.to_s)
      path && new(name, path)
    end

    def initialize(name, path)
      @name = name
      @path = path
    end
  end

  module Parser
    module Files
      def self.find_file(name, *) Bunraku::Channel.ask('module_file', name, 'files') end
      def self.find_template(name, *) Bunraku::Channel.ask('module_file', name, 'templates') end
    end
  end

  # A reference, which reads the resource's parameters from the catalog when asked.
  class Resource
    attr_reader :type, :title

    def self.type_and_title(type, title)
      type, title = type.to_s.match(/\A([^\[]+)\[(.*)\]\z/m)&.captures if title.nil?
      raise ArgumentError, 'A resource reference needs a title' if title.nil?

      capitalized = ->(name) { name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::') }
      [capitalized[type], capitalized[type] == 'Class' && title != 'main' ? capitalized[title] : title.to_s]
    end

    def initialize(type, title = nil)
      @type, @title = Resource.type_and_title(type, title)
    end

    def to_s() "#{type}[#{title}]" end
    alias ref to_s
    def inspect() "#{self}{:name=>#{title.inspect}}" end
    def ==(other) other.is_a?(Resource) && other.to_s == to_s end
    alias eql? ==
    def hash() to_s.hash end
    def to_hash_of_parameters() state.fetch(2).transform_keys(&:to_sym) end
    alias original_parameters to_hash_of_parameters
    def [](name) name.to_s == 'title' ? title : state.fetch(2)[name.to_s] end
    def name() self[:name] || title end
    def tags() state.fetch(3) end
    def tagged?(*wanted) wanted.any? { |tag| tags.include?(tag.to_s.downcase) } end
    def virtual?() state.fetch(4) end
    def exported?() state.fetch(5) end

    private

    def state() Bunraku::Channel.ask('resource', type, title) || [type, title, {}, [], false, false] end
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
  def self.value(name)
    return nil if Bunraku::Types.loading

    raise Puppet::Error, "Facter.value(#{name.inspect}) would read the server's own facts, which is not supported. Use the node's, in $facts"
  end
end

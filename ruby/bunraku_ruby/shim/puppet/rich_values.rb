# The values of the Puppet language that are not Ruby's own. Times and versions have their own files.

class Regexp
  BUNRAKU_FLAGS = { 'm' => MULTILINE, 'i' => IGNORECASE, 'x' => EXTENDED }.freeze

  def bunraku_parts() ['regexp', source, BUNRAKU_FLAGS.select { |_, bit| options.anybits?(bit) }.keys.join] end

  Bunraku::Values.decoder('regexp') { |source, flags| new(source, flags.chars.sum { |flag| BUNRAKU_FLAGS[flag] }) }
end

Bunraku::Values.decoder('uri') do |text|
  require 'uri'
  URI.parse(text)
end

module Puppet
  module Pops
    module Types
      class PAnyType < Bunraku::Values::Held; end
      class PBinaryType < PAnyType; end
      class PSensitiveType < PAnyType; end

      class PSensitiveType::Sensitive
        def initialize(value) @value = value end
        def unwrap() @value end
        def to_s() 'Sensitive [value redacted]' end
        def inspect() "#<#{self}>" end
        def ==(other) other.is_a?(self.class) && other.unwrap == @value end
        alias eql? ==
        def hash() @value.hash end
        def bunraku_parts() ['sensitive', Bunraku::Values.encode(@value)] end

        Bunraku::Values.decoder('sensitive') { |inner| new(Bunraku::Values.decode(inner)) }
      end

      class PBinaryType::Binary
        attr_reader :binary_buffer

        def self.from_base64(text) new(text.unpack1('m')) end
        def self.from_base64_strict(text) new(text.unpack1('m0')) end
        def self.from_base64_urlsafe(text) from_base64(text.tr('-_', '+/')) end
        def self.from_binary_string(bytes) new(bytes) end
        def self.from_string(text) new(text.encode('UTF-8')) end

        def initialize(bytes) @binary_buffer = bytes.b end
        def to_s() [binary_buffer].pack('m0') end
        def relaxed_to_s() [binary_buffer].pack('m') end
        def urlsafe_to_s() to_s.tr('+/', '-_') end
        def length() binary_buffer.length end
        def ==(other) other.is_a?(self.class) && other.binary_buffer == binary_buffer end
        alias eql? ==
        def hash() binary_buffer.hash end
        def bunraku_parts() ['binary', to_s] end

        Bunraku::Values.decoder('binary') { |text| from_base64(text) }
      end

      # An instance of an Object type, which stays in Python. Each attribute has a reader.
      class PuppetObject < Bunraku::Values::Held
        def initialize(number, text, type, attributes)
          super(number, text)
          @type = type
          @attributes = attributes
        end

        def _pcore_type() @type end
        def _pcore_init_hash() @attributes.compact end
        def method_missing(name, *) @attributes.fetch(name.to_s) { super } end
        def respond_to_missing?(name, _private) @attributes.key?(name.to_s) end

        Bunraku::Values.decoder('instance') { |number, *parts| new(number, *parts.map { |part| Bunraku::Values.decode(part) }) }
      end

      # A call that the agent will make.
      class Deferred
        attr_reader :name, :arguments

        def initialize(name, arguments = [])
          @name = name
          @arguments = arguments
        end

        def _pcore_type() TypeFactory.deferred end
        def _pcore_init_hash() arguments.empty? ? { 'name' => name } : { 'name' => name, 'arguments' => arguments } end
        def to_s() Bunraku::Channel.ask('type', 'text', self) end
        def ==(other) other.is_a?(Deferred) && other._pcore_init_hash == _pcore_init_hash end
        alias eql? ==
        def hash() _pcore_init_hash.hash end
        def bunraku_parts() ['deferred', name, Bunraku::Values.encode(arguments)] end

        Bunraku::Values.decoder('deferred') { |name, arguments| new(name, Bunraku::Values.decode(arguments)) }
      end
    end
  end
end

module Bunraku
  # The other half of values.py.
  module Values
    TAG = "\0".freeze
    # By name, so that their libraries need not be loaded.
    WRITTEN_AS_TEXT = /\A(?:IPAddr|Pathname|URI::\w+)\z/.freeze
    FLAGS = { 'm' => Regexp::MULTILINE, 'i' => Regexp::IGNORECASE, 'x' => Regexp::EXTENDED }.freeze

    # A value that stays with the compiler.
    class Held
      attr_reader :bunraku_number

      def initialize(number, text = '', kind = nil)
        @bunraku_number = number
        @text = text
        @kind = kind
      end

      def to_s() @text end
      def inspect() @text end
      def ==(other) other.class == self.class && other.to_s == @text end
      alias eql? ==
      def hash() @text.hash end
    end

    class << self
      def blocks
        @blocks ||= {}
      end

      # Yields what stands for a block in a message, while the block can be called.
      def lending(block)
        return yield(nil) unless block

        blocks[block.object_id] = block
        yield [block.object_id, block.arity.abs]
      ensure
        blocks.delete(block.object_id)
      end

      def flags(regexp)
        FLAGS.select { |_, bit| regexp.options.anybits?(bit) }.keys.join
      end

      def encode(value)
        case value
        when String
          text = value.encoding == Encoding::UTF_8 ? value : as_utf8(value)
          text.valid_encoding? ? text : { TAG => ['bytes', [value].pack('m0')] }
        when nil, true, false, Integer then value
        when Array then value.map { |item| encode(item) }
        when Float then value.finite? ? value : { TAG => ['float', value.to_s] }
        else
          plain = value.is_a?(Hash) && value.each_key.all? { |key| key.is_a?(String) && key.ascii_only? && key != TAG }
          plain ? value.transform_values { |item| encode(item) } : { TAG => tagged(value) }
        end
      end

      def decode(data)
        return data.map { |item| decode(item) } if data.is_a?(Array)
        return data unless data.is_a?(Hash)

        data.key?(TAG) ? untagged(*data[TAG]) : data.transform_values { |item| decode(item) }
      end

      private

      def as_utf8(text) [Encoding::BINARY, Encoding::US_ASCII].include?(text.encoding) ? text.dup.force_encoding('UTF-8') : text.encode('UTF-8', invalid: :replace) end
      def types() Puppet::Pops::Types end

      def tagged(value)
        case value
        when Hash, Variables then ['hash', value.map { |key, item| [encode(key), encode(item)] }]
        when Symbol then ['symbol', value.to_s]
        when Regexp then ['regexp', value.source, flags(value)]
        when types::PSensitiveType::Sensitive then ['sensitive', encode(value.unwrap)]
        when types::PBinaryType::Binary then ['binary', value.to_s]
        when types::Deferred then ['deferred', value.name, encode(value.arguments)]
        when Puppet::Resource then ['resource', value.type, value.title]
        when Held then ['held', value.bunraku_number]
        when ->(each) { each.class.name&.match?(WRITTEN_AS_TEXT) } then ['text', value.to_s]
        else raise TypeError, "Ruby code gave a #{value.class}, which is not a value of the Puppet language"
        end
      end

      def untagged(kind, first, *rest)
        case kind
        when 'hash' then decode(first).to_h
        when 'symbol' then first.to_sym
        when 'float' then { 'Infinity' => Float::INFINITY, '-Infinity' => -Float::INFINITY }.fetch(first, Float::NAN)
        when 'regexp' then Regexp.new(first, rest[0].chars.sum { |flag| FLAGS[flag] })
        when 'bytes' then first.unpack1('m0').force_encoding('UTF-8')
        when 'sensitive' then types::PSensitiveType::Sensitive.new(decode(first))
        when 'binary' then types::PBinaryType::Binary.from_base64(first)
        when 'deferred' then types::Deferred.new(first, decode(rest[0]))
        when 'resource' then Puppet::Resource.new(first, *rest)
        when 'reference' then (rest[1] == 'Class' ? types::PClassType : types::PResourceType).new(first, *rest)
        when 'type' then types::PAnyType.new(first, *rest)
        when 'context' then LookupContext.new(first, *rest)
        else Held.new(first, *rest)
        end
      end
    end
  end
end

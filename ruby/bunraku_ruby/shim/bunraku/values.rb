module Bunraku
  # Values on their way to and from Python. values.py describes the form.
  module Values
    TAG = "\0".freeze
    WRITER = JSON::State.new(max_nesting: 0)
    NOT_FINITE = { 'inf' => Float::INFINITY, '-inf' => -Float::INFINITY, 'nan' => Float::NAN }.freeze

    # Something that stays in Python.
    class Held
      def initialize(number, text = '')
        @bunraku_number = number
        @text = text
      end

      def to_s() @text end
      def inspect() @text end
      def ==(other) other.class == self.class && other.to_s == to_s end
      alias eql? ==
      def hash() to_s.hash end
      def bunraku_parts() ['held', @bunraku_number] end
    end

    @containers = []
    @numbers = {}.compare_by_identity
    @objects = []
    @object_numbers = {}.compare_by_identity
    @decoders = {}

    class << self
      # Says how to make the value that has this tag. Such a value gives its own tag and parts as `bunraku_parts`.
      def decoder(tag, &block) @decoders[tag] = block end

      # A number by which Python can refer to an object that stays here.
      def keep(object) @object_numbers[object] ||= (@objects << object).size - 1 end
      def object(number) @objects.fetch(number) end

      def printable(text) text.to_s.dup.force_encoding('UTF-8').scrub end

      def message(head, values)
        @worked_out = {}.compare_by_identity
        loop do
          line, postponed = attempt(head, values)
          return line if postponed.empty?

          worked_out = @worked_out
          postponed.each { |value, work| worked_out[value] = work.call }
          @worked_out = worked_out
        end
      end

      # For a part of a value that may itself take messages to work out, as those must not cut into this one.
      def beforehand(value, &work)
        @worked_out.fetch(value) do
          @postponed << [value, work]
          nil
        end
      end

      def encode(value)
        case value
        when String then encode_string(value)
        when nil, true, false, Integer then value
        when Array, Hash then encode_container(value)
        when Float then value.finite? ? value : { TAG => ['float', value.to_s] }
        else { TAG => parts(value) }
        end
      end

      def decode(data)
        case data
        when Array then register(data).map! { |item| decode(item) }
        when Hash then data.key?(TAG) ? untagged(*data[TAG]) : register(data).transform_values! { |item| decode(item) }
        else data
        end
      end

      private

      # If Python is not to see this JSON, the numbers of the containers in it are taken back.
      def attempt(head, values)
        count = @containers.size
        @sent = {}.compare_by_identity
        @postponed = []
        line = WRITER.generate(head + values.map { |value| encode(value) })
        [line, @postponed]
      ensure
        @containers.pop(@containers.size - count).each { |each| @numbers.delete(each) } unless line && @postponed.empty?
      end

      def register(container)
        @numbers[container] = @containers.size
        @containers << container
        container
      end

      def encode_string(text)
        return { TAG => ['binary string', [text].pack('m0')] } if text.encoding == Encoding::BINARY

        text = String.new(text) unless text.instance_of?(String) # A subclass may have its own JSON.
        text = text.dup.force_encoding('UTF-8') if text.encoding == Encoding::US_ASCII
        text = text.encode('UTF-8', invalid: :replace) unless text.encoding == Encoding::UTF_8
        text.valid_encoding? ? text : { TAG => ['bytes', [text].pack('m0')] }
      end

      # One that has crossed before goes with its content, as Ruby code may have changed it since.
      def encode_container(container)
        number = @numbers[container]
        return { TAG => ['same', number] } if @sent[container]

        @sent[container] = true
        return { TAG => ['known', number, members(container)] } if number

        register(container)
        return members(container) if container.is_a?(Array)
        return container.to_h { |key, item| [key, encode(item)] } if container.each_key.all? { |key| plain_key?(key) }

        { TAG => ['hash', members(container)] }
      end

      def plain_key?(key) key.instance_of?(String) && key.ascii_only? && key != TAG end

      def members(container)
        return container.map { |item| encode(item) } if container.is_a?(Array)

        container.map { |key, item| [encode(key), encode(item)] }
      end

      def parts(value)
        return ['symbol', printable(value)] if Symbol === value

        kind = Kernel.instance_method(:class).bind(value).call
        return value.bunraku_parts if kind.method_defined?(:bunraku_parts)
        return ['uri', value.to_s] if defined?(URI::Generic) && URI::Generic === value

        ['object', keep(value), kind.name || 'Object', beforehand(value) { Kernel === value ? printable(value) : '' }]
      end

      def untagged(tag, first = nil, *rest)
        case tag
        when 'same' then @containers.fetch(first)
        when 'hash' then first.each_with_object(register({})) { |(key, item), table| table[decode(key)] = decode(item) }
        when 'symbol' then first.to_sym
        when 'float' then NOT_FINITE.fetch(first)
        when 'bytes' then first.unpack1('m0').force_encoding('UTF-8')
        when 'binary string' then first.unpack1('m0')
        when 'object' then object(first)
        when 'value' then decode(first)
        when 'held' then Held.new(first, decode(rest.first))
        else @decoders.fetch(tag).call(first, *rest)
        end
      end
    end
  end
end

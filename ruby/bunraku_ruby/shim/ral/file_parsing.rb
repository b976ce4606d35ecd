module Puppet
  module Util
    # Reads and writes a file of lines. Each line is a hash, by the first declared kind of line that fits it.
    module FileParsing
      # One kind of line: text that is kept as it is, or a record of fields.
      class FileRecord
        include Puppet::Util

        HOOKS = %i[post_parse pre_gen to_line].freeze

        attr_accessor :name, :type, :match, :fields, :optional, :absent, :separator, :joiner, :rollup, :rts, :block_eval

        def initialize(name, type, options, &block)
          @name = name.to_sym
          @type = type
          defaults = { fields: [], optional: [], absent: '', separator: /\s+/, joiner: ' ', rollup: true, block_eval: :process }
          defaults.merge(options.compact).each { |option, setting| public_send("#{option}=", setting) }
          return unless block

          block_eval == :instance ? instance_eval(&block) : define_singleton_method(block_eval, &block)
        end

        HOOKS.each { |hook| define_method("#{hook}=") { |code| define_singleton_method(hook, &code) } }

        %i[fields optional].each do |list|
          remove_method "#{list}="
          define_method("#{list}=") { |names| instance_variable_set("@#{list}", names.map(&:to_sym)) }
        end

        def text?() type == :text end

        def join(record)
          fields.map do |field|
            next record[field].to_s unless [nil, :absent, [:absent]].include?(record[field])

            optional.include?(field) ? absent : raise(ArgumentError, "Field '#{field}' is required")
          end.join(joiner)
        end

        # Nil if the line is not of this kind.
        def bunraku_read(line)
          return match.match?(line) ? { line: line } : nil if text?
          return process(line.dup) if respond_to?(:process)

          words = match ? match.match(line)&.captures : words_of(line)
          words && fields.zip(words).to_h { |field, word| [field, word == absent ? :absent : word] }
        end

        def bunraku_write(record)
          pre_gen(record = record.dup) if respond_to?(:pre_gen)
          return record[:line] if text?
          return to_line(record) if respond_to?(:to_line)

          rts ? join(record).sub(rts == true ? /\s+$/ : rts, '') : join(record)
        end

        private

        # The last field takes what is left over.
        def words_of(line)
          words = line.split(separator == ' ' ? / / : separator)
          words[(fields.size - 1)..] = words.drop(fields.size - 1).join(joiner) if rollup && words.size > fields.size
          Array.new(fields.size) { |index| words.fetch(index, :absent) }
        end
      end

      attr_writer :line_separator, :trailing_separator

      def text_line(name, options, &block) line_kinds[name.to_sym] = FileRecord.new(name, :text, options, &block) end
      def record_line(name, options, &block) line_kinds[name.to_sym] = FileRecord.new(name, :record, options, &block) end
      def record_type(name) line_kinds[name.to_sym] end
      def records?() line_kinds.any? end
      def clear_records() line_kinds.clear end
      def fields(name) record_type(name)&.fields&.dup end
      def valid_attr?(name, attribute) [:ensure, *fields(name)].include?(attribute.to_sym) end
      def line_separator() @line_separator || "\n" end
      def trailing_separator() @trailing_separator != false end
      def lines(text) text.split(line_separator) end

      def parse(text)
        lines(text).each_with_index.map do |line, index|
          parse_line(line) or raise Puppet::ResourceError, "Line #{index + 1} of #{@target || 'the file'} cannot be parsed"
        end
      end

      def parse_line(line)
        line_kinds.each_value do |kind|
          record = public_send("handle_#{kind.type}_line", line, kind) or next
          kind.post_parse(record) if kind.respond_to?(:post_parse)
          return record
        end
        nil
      end

      def handle_record_line(line, kind) (kind.bunraku_read(line) || nil)&.update(record_type: kind.name) end
      alias handle_text_line handle_record_line

      def to_line(record)
        kind = record_type(record[:record_type]) or raise ArgumentError, "There is no kind of line #{record[:record_type]}"
        kind.bunraku_write(record)
      end

      def to_file(records)
        records.map { |record| to_line(record) }.join(line_separator) + (trailing_separator ? line_separator : '')
      end

      private

      def line_kinds() @line_kinds ||= {} end
    end
  end
end

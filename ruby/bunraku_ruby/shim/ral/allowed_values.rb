module Puppet
  class Parameter
    # One value that an attribute allows: a word with its aliases, or a pattern.
    class Value
      attr_reader :name, :aliases
      attr_accessor :block, :method, :event, :required_features, :invalidate_refreshes

      def initialize(name)
        @name = name.is_a?(Regexp) ? name : name.to_s.to_sym
        @aliases = []
      end

      def regex?() name.is_a?(Regexp) end
      def alias(other) aliases << other.to_s.to_sym end
      def match?(given) regex? ? name.match?(given.to_s) : [name, *aliases].include?(given.to_s.to_sym) end
    end

    # The values that an attribute allows. With none, it allows any.
    class ValueCollection
      def initialize() @allowed = {} end
      def empty?() @allowed.empty? end
      def value(name) @allowed[name] end
      def values() @allowed.keys.grep(Symbol) end
      def regexes() @allowed.keys.grep(Regexp).map(&:inspect) end
      def newvalues(*names) names.each { |name| newvalue(name) } end

      def newvalue(name, options = {}, &block)
        allowed = Value.new(name)
        options.each { |option, setting| allowed.public_send("#{option}=", setting) unless option == :call }
        allowed.block = block
        allowed.method ||= "set_#{allowed.name}" if block && !allowed.regex?
        @allowed[allowed.name] = allowed
      end

      def aliasvalue(name, other)
        (match?(other) or raise Puppet::DevError, "#{other} is not a value, so it can have no alias").alias(name)
      end

      # A word wins over a pattern.
      def match?(given)
        matching = @allowed.values.select { |allowed| allowed.match?(given) }
        matching.find { |allowed| !allowed.regex? } || matching.first
      end

      def munge(given)
        found = match?(given)
        found && !found.regex? ? found.name : given
      end

      def validate(given)
        return if empty? || match?(given)

        sentences = ["Invalid value #{given.inspect}."]
        sentences << "Valid values are #{values.join(', ')}." unless values.empty?
        sentences << "Valid values match #{regexes.join(', ')}." unless regexes.empty?
        raise ArgumentError, sentences.join(' ')
      end
    end
  end
end

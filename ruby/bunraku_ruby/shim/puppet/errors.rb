module Puppet
  class Error < RuntimeError
    attr_accessor :original

    def initialize(message = nil, original = nil)
      super(message)
      @original = original
    end
  end

  # For an error that is about a place in a manifest.
  module ExternalFileError
    attr_accessor :file, :line, :pos

    def initialize(message = nil, *place)
      super(message, place.grep(Exception).first)
      @file, @line, @pos = place.grep_v(Exception)
    end

    def to_s
      place = { file: file, line: line, column: pos }.filter_map { |name, value| "#{name}: #{value}" unless value.to_s.empty? }
      place.empty? ? super : "#{super} (#{place.join(', ')})"
    end
  end

  class ParseError < Error; include ExternalFileError; end
  class DevError < Error; include ExternalFileError; end
  class ResourceError < Error; include ExternalFileError; end
  class ParseErrorWithIssue < ParseError; end
  class PreformattedError < ParseErrorWithIssue; end
  class ExecutionFailure < Error; end
  class MissingCommand < Error; end

  class DataBinding
    class LookupError < PreformattedError; end
  end

  module Util
    # Gives a class a `fail` that raises Puppet's own error.
    module Errors
      def fail(*arguments)
        kind = arguments.first.is_a?(Class) ? arguments.shift : Puppet::Error
        raise kind, arguments.grep_v(Exception).join(' ')
      end

      def adderrorcontext(error, cause = nil) error.tap { error.set_backtrace(cause.backtrace) if cause } end
      def devfail(message) raise Puppet::DevError, message end
    end
  end
end

module Bunraku
  # A part of Puppet that the shim lacks. A bare `rescue` does not catch it, as the catalog could then be wrong.
  class Unsupported < ScriptError
    def initialize(part)
      super("#{part} is not among the parts of Puppet's Ruby API that bunraku provides")
    end
  end

  # For a module or class of Puppet's: an unknown constant or method of it is Unsupported.
  module Incomplete
    # Ruby tries these on any object, and expects NoMethodError.
    CONVERSIONS = %i[to_a to_ary to_f to_h to_hash to_i to_int to_io to_open to_path to_proc to_r to_regexp to_str to_sym].freeze

    def const_missing(constant) raise Unsupported, "#{name}::#{constant}" end

    def method_missing(method, *)
      CONVERSIONS.include?(method) ? super : raise(Unsupported, "#{name}.#{method}")
    end

    # The same for the instances of a class.
    module Instances
      def method_missing(method, *)
        CONVERSIONS.include?(method) ? super : raise(Unsupported, "#{self.class.name}##{method}")
      end

      def respond_to_missing?(*) false end
    end

    def respond_to_missing?(*) false end
  end
end

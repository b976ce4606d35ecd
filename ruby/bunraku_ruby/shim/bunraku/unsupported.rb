module Bunraku
  # A part of Puppet that the shim lacks. A bare `rescue` does not catch it, as the catalog could then be wrong.
  class Unsupported < ScriptError
    def initialize(part)
      super("#{part} is not among the parts of Puppet's Ruby API that bunraku provides")
    end
  end

  # For a module or class of Puppet's: an unknown constant or method of it is Unsupported.
  module Incomplete
    def const_missing(constant) raise Unsupported, "#{name}::#{constant}" end

    def method_missing(method, *)
      # Ruby tries conversions such as to_ary on any object, and expects NoMethodError.
      method.start_with?('to_') ? super : raise(Unsupported, "#{name}.#{method}")
    end

    # The same for the instances of a class.
    module Instances
      def method_missing(method, *)
        method.start_with?('to_') ? super : raise(Unsupported, "#{self.class.name}##{method}")
      end

      def respond_to_missing?(*) false end
    end

    def respond_to_missing?(*) false end
  end
end

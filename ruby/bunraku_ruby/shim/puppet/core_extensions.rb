# What Puppet adds to Ruby's own classes.

module Kernel
  def _(text) text end
  def n_(one, many, count) count == 1 ? one : many end
end

class Object
  def to_pson(*) to_json end
  def meta_def(name, &block) define_singleton_method(name, &block) end
end

# On Puppet Server stdlib's password hashes are text. C Ruby gives bytes, which would reach the agent as Binary.
String.prepend(Module.new do
  def crypt(salt) super.force_encoding('UTF-8') end
end)

# Ruby 3.4 prints a hash in a new way, which would change each file whose template writes one out.
if { a: 1 }.inspect != '{:a=>1}'
  class Hash
    def inspect() "{#{map { |key, value| "#{key.inspect}=>#{value.inspect}" }.join(', ')}}" end
    alias to_s inspect
  end
end

autoload :PSON, "#{__dir__}/pson"

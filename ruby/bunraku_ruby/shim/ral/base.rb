# Puppet's resource abstraction layer: the classes that modules' types and providers are made of.
#
# It is loaded only in a fork that applies resources. A compile has the smaller puppet/type.rb.

module Bunraku
  # Makes the classes that `newtype`, `newparam` and `provide` stand for.
  module Subclasses
    # Each setting is given to the writer of its name, if the class has one. The class is `owner::constant`.
    def self.make(parent, name, owner, constant, settings = nil)
      made = Class.new(parent)
      made.instance_variable_set(:@name, name.to_s.downcase.to_sym)
      owner.send(:remove_const, constant) if owner.const_defined?(constant, false)
      owner.const_set(constant, made)
      made.initvars
      (settings || {}).each { |key, value| made.public_send("#{key}=", value) if made.respond_to?("#{key}=") }
      made
    end
  end

  # For a class whose subclasses are modules' own: what those lack is their mistake, and raises what Ruby raises.
  module BaseClass
    def const_missing(constant)
      superclass.is_a?(BaseClass) ? ::Module.instance_method(:const_missing).bind(self).call(constant) : super
    end

    def method_missing(method, *)
      raise NoMethodError.new("undefined method `#{method}' for #{self}", method, receiver: self)
    end
  end

  # The description of a type, an attribute or a provider.
  module Documented
    attr_writer :doc
    attr_accessor :nodoc

    def doc() @doc ||= +'' end
    def desc(text) @doc = text end
  end
end

%w[
  logging utilities accounts allowed_values parameter property confines provider_features provider
  type_registry type_attributes type_providers resource stand_ins catalog
].each { |part| require_relative part }

module Puppet
  autoload :ResourceApi, "#{__dir__}/resource_api/base"
  autoload :FileServing, "#{__dir__}/file_serving"
  autoload :SELFileContext, "#{__dir__}/selinux"
  Util.autoload :SELinux, "#{__dir__}/selinux"
  Util.autoload :FileParsing, "#{__dir__}/file_parsing"
  Util.autoload :FileType, "#{__dir__}/file_type"
  Util.autoload :IniConfig, "#{__dir__}/ini_config"
  Provider.autoload :ParsedFile, "#{__dir__}/providers/parsed_file"
  Provider.autoload :Package, "#{__dir__}/providers/package"
  Provider.autoload :Exec, "#{__dir__}/providers/exec"
  %i[List OrderedList KeyValue].each { |name| Property.autoload name, "#{__dir__}/collection_properties" }
end

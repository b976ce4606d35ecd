module Puppet
  class Resource
    # The catalog that is being compiled.
    class Catalog
      include Bunraku::Incomplete::Instances

      def self.instance() @instance ||= new end

      def name() Node.instance.name end
      def environment() environment_instance.to_s end
      def environment_instance() Node::Environment.instance end
      def version() ask('version') end
      def classes() ask('classes') end
      def add_class(*names) ask('add classes', names.map(&:to_s)) end
      def tags() ask('tags') end
      def tag(*tags) ask('tag', tags.flatten.map(&:to_s)) end
      def tagged?(*wanted) wanted.flatten.any? { |tag| tags.include?(tag.to_s.downcase) } end
      def resources() ask('resources') end
      alias vertices resources
      def resource_keys() resources.map { |resource| [resource.type, resource.title] } end
      def resource_refs() resources.map(&:ref) end
      def container_of(resource) ask('container', resource) end
      def direct_dependents_of(resource) ask('contents', resource) end
      def remove_resource(*resources) resources.each { |resource| ask('remove', resource) } end

      def resource(type, title = nil)
        type = type.to_s if title.nil?
        return if title.nil? && !type.match?(REFERENCE)

        ask('find', *Resource.type_and_title(type, title).map(&:to_s))
      end

      private

      def ask(question, *arguments) Bunraku::Channel.ask('catalog', question, *arguments) end
    end
  end

  module Parser
    # The compile.
    class Compiler
      include Bunraku::Incomplete::Instances

      def self.instance() @instance ||= new end

      def catalog() Puppet::Resource::Catalog.instance end
      def node() Node.instance end
      def environment() Node::Environment.instance end
      def loaders() Pops::Loaders.new end
      def topscope() Scope.top end
      def classlist() catalog.classes end
      def add_class(name) catalog.add_class(name) end
      def resources() catalog.resources end
      def findresource(type, title = nil) catalog.resource(type, title) end
      def add_resource(scope, resource) resource.bunraku_declare(scope) end

      # `classes` is a list of names, or a hash from names to parameters.
      def evaluate_classes(classes, scope, lazily = true)
        classes = classes.to_h { |name| [name, nil] } unless classes.is_a?(Hash)
        Bunraku::Channel.ask('catalog', 'declare classes', scope.bunraku_frame, classes, lazily ? true : false)
      end
    end
  end
end

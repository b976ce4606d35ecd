module Puppet
  module Parser
    # What `self` is in a template. Functions also use it to render one.
    class TemplateWrapper
      include Util
      include Util::Logging

      def initialize(scope) @__scope__ = scope end
      def scope() @__scope__ end
      def file() @__file__ end
      def has_variable?(name) scope.include?(name.to_s) end
      def classes() scope.catalog.classes end
      def all_tags() scope.catalog.tags end
      def tags() raise NotImplementedError, "A template has no 'tags'. Use 'all_tags'" end
      def to_s() "template[#{file || 'inline'}]" end
      def inspect() 'template' end

      def file=(name)
        @__file__ = Files.find_template(name) or raise ParseError, "Could not find template '#{name}'"
      end

      def result(text = nil)
        text ? scope.call_function('inline_template', [text]) : scope.call_function('template', [file])
      end
    end
  end
end

module Bunraku
  # Renders ERB.
  module Templates
    # `variables` are those that the template may name. `path` is nil for an inline template, and `key` is its digest.
    def render_template(path, key, frame, variables, lasting)
      renderer = renderer_for(path || 'inline_template', key, lasting)
      frame.enter(template: true) do |scope|
        wrapper = Puppet::Parser::TemplateWrapper.new(scope)
        wrapper.instance_variable_set(:@__file__, path)
        variables.each do |name, value|
          wrapper.instance_variable_set("@#{name}", scope.bunraku_watch(name, value))
        end
        wrapper.__send__(renderer).to_s
      end
    end

    private

    # The name of a method, so that, as in Puppet, what one template defines is there for the compile's others.
    def renderer_for(path, key, lasting)
      @renderers ||= {}
      @renderers[key] ||= begin
        body = Code.compiled('template', path, key, lasting: lasting) { Channel.ask('template') }.eval
        Puppet::Parser::TemplateWrapper.define_method("bunraku_template_#{@renderers.size}", &body)
      end
    end
  end

  # A template's `scope.to_hash`. Most take a key or two, so the whole is fetched only when something else is asked of it.
  class Variables
    # So that `case` takes it for the Hash that it stands for.
    module Recognised
      def ===(other) super || (equal?(Hash) && Variables === other) end
    end

    def initialize(scope)
      Hash.singleton_class.prepend(Recognised)
      @scope = scope
    end

    def [](name)
      return @all[name] if @all

      assigned, other_names = @scope.bunraku_visible
      return @scope.bunraku_watch(name, assigned[name]) if assigned.key?(name)

      @scope.bunraku_find(name).first if other_names.include?(name)
    end

    def key?(name) !self[name].nil? end
    alias has_key? key?
    alias include? key?
    def to_hash() @all ||= @scope.bunraku_variables(true) end

    # Every object has these, so they would not reach method_missing.
    %i[== class clone dup inspect instance_of? is_a? kind_of? to_json to_s to_yaml].each do |name|
      define_method(name) { |*arguments| to_hash.public_send(name, *arguments) }
    end

    def method_missing(...) to_hash.public_send(...) end
    def respond_to_missing?(name, _private) {}.respond_to?(name) end
    def bunraku_parts() ['value', Values.encode(Values.beforehand(self) { to_hash })] end
  end
end

module Bunraku
  # What `self` is in a template. Methods that a template defines stay with this one object.
  class Template
    include Puppet::Logging

    def initialize(scope, file)
      @__scope__ = scope
      @__file__ = file
    end

    def scope() @__scope__ end
    def file() @__file__ end
    def has_variable?(name) scope.include?(name.to_s) end
    def classes() scope.catalog.classes end
    def all_tags() scope.catalog.tags end
    def tags() raise NotImplementedError, "Call 'all_tags' instead." end
    def inspect() 'template' end
  end

  module Templates
    MAX_KEPT = 2000

    # Gives the text, and the variables that the template changed in place.
    def template(key, label, scope, variables, watched)
      @compiled = {} if @compiled.nil? || @compiled.size > MAX_KEPT
      code = @compiled[key] ||= compile(Channel.ask('template'), label)
      before = watched.to_h { |name| [name, Values.encode(variables[name]).to_json] }
      template = Template.new(Scope.new(scope), label.start_with?('/') ? label : nil)
      variables.each { |name, value| template.instance_variable_set("@#{name}", value) }
      text = template.instance_exec(&code)
      [text.to_s, variables.slice(*watched).reject { |name, value| Values.encode(value).to_json == before[name] }]
    end

    private

    def compile(text, label)
      require 'erb'
      Loading.libraries_for(text)
      eval("lambda { #{ERB.new(text, trim_mode: '-').src}\n}", TOPLEVEL_BINDING.dup, label, 0)
    end
  end
end

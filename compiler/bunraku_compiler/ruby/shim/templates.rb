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

  class TemplateScope < Scope
    def to_hash(recursive = true, *) recursive ? Variables.new(self) : super end
  end

  # In Puppet, `@list.sort!` changes the variable itself. Here Ruby has a copy, so changes are sent back.
  class WatchingScope < TemplateScope
    def watch(name, value)
      return value unless value.is_a?(Array) || value.is_a?(Hash) || value.is_a?(String)

      state = snapshot(value)
      watched[name] = [value, state] unless watched.dig(name, 1) == state
      watched[name][0]
    end

    def report_changes
      watched.each do |name, entry|
        state = snapshot(entry[0])
        ask('rebind', name, entry[0]) unless state == entry[1]
        entry[1] = state
      end
    end

    def lookupvar(name, _options = nil)
      report_changes if watched.key?(name)
      watch(name, super)
    end
    alias [] lookupvar

    def setvar(name, value, _options = nil) watch(name, super) end

    def ask(method, *arguments)
      report_changes if method.start_with?('call') && arguments[0].match?(/template|epp|getvar/)
      super
    end

    private

    def watched() @watched ||= {} end
    def snapshot(value) JSON.generate(Values.encode(value), max_nesting: false) end
  end

  module Templates
    MAX_KEPT = 2000

    def template(key, label, number, variables, mutates)
      @compiled = {} if @compiled.nil? || @compiled.size > MAX_KEPT
      code = @compiled[key] ||= compile(Channel.ask('template'), label)
      scope = mutates ? WatchingScope.new(number) : TemplateScope.new(number)
      template = Template.new(scope, label.start_with?('/') ? label : nil)
      variables.each { |name, value| template.instance_variable_set("@#{name}", mutates ? scope.watch(name, value) : value) }
      template.instance_exec(&code).to_s.tap { scope.report_changes if mutates }
    end

    private

    def compile(text, label)
      require 'erb'
      Loading.libraries_for(text)
      # ERB gives bytes, and the comment that names their encoding counts only at the very start.
      code = ERB.new(text, trim_mode: '-').src.dup.force_encoding('UTF-8')
      eval("lambda { #{code}\n}", TOPLEVEL_BINDING.dup, label, 0)
    end
  end
end

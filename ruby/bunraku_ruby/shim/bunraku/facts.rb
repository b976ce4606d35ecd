require_relative 'fact_types'

module Bunraku
  # Resolves modules' facts. Python is told when each piece of code begins and ends, and so knows which one hangs.
  module Facts
    class << self
      # `core` are the built-in facts, and `external` those from files. `fixed` cannot be replaced.
      # `broken` names the code that must not run again.
      def resolve(files, core, external, fixed, broken)
        [$stdout, $stderr].each { |stream| stream.reopen(File::NULL) }
        Puppet::Util::Log.level = :debug
        @broken = broken
        Facter.core = core.merge(ruby_facts)
        Facter.external = external
        Facter.fixed = fixed
        Facter.resolver = self
        files.each { |file| guard("The file #{file}") { require file } }
        Facter.defined.keys.each { |name| Facter.value(name) }
        nil
      end

      # Runs a module's code. A failure costs a warning, and gives `failed`.
      def guard(what, failed: nil)
        return failed if @broken.include?(what)

        begin
          Channel.tell('begin', what)
          yield
        rescue StandardError, ScriptError, SystemExit, SystemStackError => e
          place = e.backtrace&.find { |line| !line.start_with?(SHIM, '<internal') }
          Puppet.warning("#{what}: #{Values.printable(e.message).lines.first.to_s.strip}#{" (#{place})" if place}")
          failed
        ensure
          Channel.tell('end')
        end
      end

      def found(name, value) Channel.tell('fact', name, plain(value)) end

      private

      def ruby_facts
        ruby = { 'platform' => RUBY_PLATFORM, 'sitedir' => RbConfig::CONFIG['sitelibdir'], 'version' => RUBY_VERSION }
        found('ruby', ruby)
        ruby.transform_keys { |name| "ruby#{name}" }.merge('ruby' => ruby)
      end

      def plain(value)
        case value
        when Hash then value.to_h { |key, item| [Values.printable(key), plain(item)] }
        when Array then value.map { |item| plain(item) }
        when nil, true, false, Integer then value
        when Float then value.finite? ? value : value.to_s
        else Values.printable(value)
        end
      end
    end
  end
end

module Bunraku
  # Facts as a provider sees them: those of the run. One that had no value, or is flushed, is resolved anew, as the run
  # may since have installed what it asks.
  module NodeFacts
    class << self
      attr_accessor :defining

      def load
        return if @loaded

        @loaded = true
        Plugins.all_in('facter').each { |file| guard("The file #{file}") { require file } }
      end

      def guard(what, failed: nil)
        yield
      rescue StandardError, ScriptError, SystemExit => e
        Puppet.debug("#{what}: #{e.message}") # The gathering of facts has warned of it.
        failed
      end

      def found(*) nil end
    end

    module Finding
      private def whole(name)
        NodeFacts.load unless core.key?(name.to_s.downcase) || name.to_s.include?('.')
        super
      end
    end

    module Renewing
      def define_resolution(*)
        NodeFacts.defining = true
        super
      ensure
        NodeFacts.defining = false
      end

      def flush
        unless NodeFacts.defining
          NodeFacts.load
          Facter.core.delete(name.to_s) unless @resolutions.empty?
        end
        super
      end

      def value
        return super if @asking

        begin
          @asking = true
          super.tap { |found| @resolved = false if found.nil? }
        ensure
          @asking = false
        end
      end
    end

    Facter.resolver = self
    Facter.singleton_class.prepend(Finding)
    Facter::Util::Fact.prepend(Renewing)
  end
end

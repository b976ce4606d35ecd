module Bunraku
  # Where a provider can work, and where it is the default. Neither is inherited, and both are judged anew each time.
  module Confines
    def confine(conditions)
      conditions = conditions.dup
      program = conditions.delete(:for_binary)
      conditions.each { |test, values| confines << [test == :exists && program ? :program : test, values] }
    end

    def defaultfor(facts) (@defaults ||= []) << facts end
    def notdefaultfor(facts) (@notdefaults ||= []) << facts end
    def suitable?(*) bunraku_lack.nil? end
    def default?() !default_match.nil? end
    def specificity() (100 * (default_match || {}).size) + ancestors.grep(Class).size end

    def default_match
      fitting(@defaults) unless fitting(@notdefaults)
    end

    # What the host lacks for it, in words. Nil if nothing.
    def bunraku_lack
      confines.lazy.filter_map { |test, values| lack(test, values.is_a?(Array) ? values : [values]) }.first
    end

    private

    def confines() @confines ||= [] end

    def lack(test, values)
      case test.to_sym
      when :program then values.reject { |name| name && Puppet::Util.which(name) }.map { |name| "the program #{name}" }.first
      when :exists then values.reject { |path| path && File.exist?(path) }.map { |path| "the file #{path}" }.first
      when :feature then values.reject { |name| feature_present?(name) }.map { |name| Puppet.features.bunraku_lack(name) }.first
      when :true then 'a condition of its own' unless outcomes(values).all?
      when :false then 'a condition of its own' if outcomes(values).any?
      when :any then 'a condition of its own' if values.none?
      else "#{test} #{values.join(' or ')}" unless values.any? { |value| value.to_s.casecmp?(variable(test)) }
      end
    end

    def outcomes(values) values.size == 1 && values.first.respond_to?(:call) ? [values.first.call] : values end
    def feature_present?(name) Puppet.features.public_send("#{name}?") end
    def variable(name) (Puppet.settings.valid?(name) ? Puppet[name] : Facter.value(name)).to_s end

    def fitting(candidates)
      candidates&.find do |facts|
        facts.all? { |name, wanted| name == :feature ? feature_present?(wanted) : fact_fits?(name, wanted) }
      end
    end

    def fact_fits?(name, wanted)
      found = Facter.value(name).to_s.downcase
      !found.empty? && [wanted].flatten(1).any? { |each| each.is_a?(Regexp) ? each.match?(found) : each.to_s.downcase == found }
    end
  end
end

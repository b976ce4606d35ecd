module Puppet
  # The parent of package providers. They implement `instances`, `query`, `install` and so on.
  class Provider::Package < Provider
    def self.prefetch(packages)
      instances.each { |found| packages[found.name]&.provider = found }
    end

    def flush() @property_hash.clear end
    def validate_source(_source) true end

    # What was prefetched, or else what `query` finds.
    def properties
      @property_hash = query || {} if @property_hash.empty?
      @property_hash = { ensure: self.class.feature?(:purgeable) ? :purged : :absent } if @property_hash.empty?
      @property_hash.dup
    end

    def join_options(options)
      options&.flat_map { |option| option.is_a?(Hash) ? option.sort.map { |pair| pair.join('=') } : option }
    end
  end

  # The parent of those whose program the attribute `command` may choose, such as one Python's pip.
  class Provider::Package::Targetable < Provider::Package
    def self.prefetch(packages)
      all = packages.values.first.catalog.resources.select { |each| each.provider.instance_of?(self) }
      all.group_by { |each| each.original_parameters[:command] }.each do |program, group|
        instances(program).each { |found| group.select { |each| each[:name] == found.name }.each { |each| each.provider = found } }
      end
    end

    def self.validate_command(program)
      raise Puppet::Error, "The provider #{name} does not find its program #{program}".strip unless program && File.file?(program)
    end

    def resource_or_provider_command() resource.original_parameters[:command] || self.class.provider_command end
  end
end

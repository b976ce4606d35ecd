module Puppet
  # A type's providers, and the choice among them.
  class Type
    extend Bunraku::TypeFeatures

    class << self
      attr_writer :defaultprovider

      def provider_hash() @provider_hash ||= {} end
      def providers() provider_hash.keys end
      def suitableprovider() provider_hash.values.select(&:suitable?) end
      def validprovider?(name) provider_hash[name.to_sym]&.suitable? || false end

      def provider(name)
        path = Bunraku::Plugins.find("puppet/provider/#{self.name}/#{name}") unless provider_hash.key?(name.to_sym)
        load_provider(path) if path
        provider_hash.fetch(name.to_sym) { raise_if_broken(name.to_sym) }
      end

      def provide(name, options = {}, &block)
        parent = options[:parent] || Provider
        parent = provider(parent) || missing_parent(parent) unless parent.is_a?(Class)
        providify
        unprovide(name.to_sym)
        settings = options.reject { |key, _| key == :parent }.merge(resource_type: options[:resource_type] || self)
        @unfinished = made = Bunraku::Subclasses.make(parent, name, self, "Provider#{name.to_s.capitalize}", settings)
        made.include(feature_module).extend(feature_module)
        made.class_eval(&block) if block
        provider_hash[made.name] = made
      end

      def unprovide(name)
        @defaultprovider = nil if @defaultprovider&.name == name
        provider_hash.delete(name)
      end

      # Nil while none is suitable, as the run may yet install what one needs.
      def defaultprovider
        @defaultprovider ||= begin
          broken.each { |name, (_, may_be_default)| raise_if_broken(name) if may_be_default }
          suitable = suitableprovider
          preferred = suitable.select(&:default?)
          best = (preferred.empty? ? suitable : preferred).group_by(&:specificity).max_by(&:first)&.last || []
          Puppet.warning("#{best.map(&:name).join(' and ')} suit #{name} equally, so the first is used") if best.size > 1
          best.first
        end
      end

      # Gives the type the attribute `provider`.
      def providify
        return if paramclass(:provider)

        newparam(:provider) do
          defaultto { resource.class.defaultprovider&.name }
          munge do |given|
            resource.provider = given.is_a?(Array) ? given.first : given
            resource.provider.class.name
          end
        end
      end

      # The default first. Of several that list the same things, only one.
      def providers_by_source() [defaultprovider, *suitableprovider].compact.uniq(&:source) end

      # A resource for each thing of this type that the host has.
      def instances
        raise DevError, "The type #{name} has no provider, and so cannot list what the host has" if provider_hash.empty?

        found = providers_by_source.flat_map { |each| each.instances.to_a }
        found.group_by { |each| each.respond_to?(:title) ? each.title : each.name }.map do |title, (first, *)|
          new(name: first.name, provider: first, title: title).tap { |made| properties.each { |each| made.newattr(each) } }
        end
      end

      def bunraku_load_providers
        own = "#{__dir__}/providers/#{name}_providers.rb"
        require own if WITH_PROVIDERS.include?(name) && ::File.exist?(own)
        Bunraku::StandIns.add_providers(self) if WITH_PROVIDERS.include?(name)
        Bunraku::Plugins.all_in("puppet/provider/#{name}").each { |path| load_provider(path) }
      end

      # Why no provider can be the default.
      def bunraku_lacks
        lacks = provider_hash.map { |name, each| "#{name} needs #{each.bunraku_lack}" }
        lacks + broken.map { |name, (error, _)| "#{name} cannot be loaded: #{error.message}" }
      end

      private

      # By name: why a provider's file could not be loaded, and whether it may have been the default.
      def broken() @broken ||= {} end

      # A provider for another system may need parts of Puppet that are not here. That matters only if it would be used.
      def load_provider(path)
        name = ::File.basename(path, '.rb').to_sym
        @unfinished = nil
        require path unless broken.key?(name)
      rescue Bunraku::Unsupported => e
        Puppet.debug("#{path} cannot be loaded: #{e.message}")
        ruled_out = @unfinished&.name == name && !@unfinished.suitable?
        broken[name] = [e, !ruled_out && !WITH_PROVIDERS.include?(self.name) && ::File.binread(path).match?(/^\s*defaultfor\b/)]
      end

      def raise_if_broken(name)
        raise broken[name].first if broken.key?(name)
      end

      def missing_parent(parent)
        raise Bunraku::Unsupported, "The #{name} provider #{parent}, as a parent," if WITH_PROVIDERS.include?(name)

        raise DevError, "The type #{name} has no provider #{parent} to be a parent"
      end
    end
  end
end

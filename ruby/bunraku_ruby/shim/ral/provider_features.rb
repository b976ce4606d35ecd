module Bunraku
  # A type's features. A provider has one if it declares it, or has all of its methods.
  module TypeFeatures
    Feature = Struct.new(:name, :docs, :needs)

    def features() feature_table.keys end
    def provider_feature(name) feature_table[name] end

    def feature(name, docs = '', options = {})
      feature_table[name.to_sym] = Feature.new(name.to_sym, docs, options[:methods])
      feature_module.define_method("#{name}?") { bunraku_has?(name.to_sym) }
    end

    # The predicates, for the type's provider classes and for their instances.
    def feature_module() @feature_module ||= Module.new end

    private

    def feature_table() @feature_table ||= {} end
  end

  # What a provider, and its class, answer about features.
  module ProviderFeatures
    def feature?(name) respond_to?("#{name}?") && public_send("#{name}?") ? true : false end
    def satisfies?(*needed) needed.flatten.all? { |name| feature?(name) } end
    def features() bunraku_class.resource_type.features.select { |name| feature?(name) }.sort end

    private

    def bunraku_class() is_a?(Class) ? self : self.class end

    # A provider whose parent is of another type has that type's features as well.
    def bunraku_has?(name)
      return true if bunraku_class.declared_feature?(name)

      types = bunraku_class.ancestors.filter_map { |each| each.resource_type if each.respond_to?(:resource_type) }
      needs = types.filter_map { |type| type.provider_feature(name) }.first&.needs
      !needs.nil? && needs.all? { |method| is_a?(Class) ? public_method_defined?(method) : respond_to?(method) }
    end
  end
end

module Puppet
  module Pops
    module Lookup
      extend Bunraku::Incomplete

      # The scope of a lookup, with the values that come before and after Hiera's.
      class Invocation
        include Bunraku::Incomplete::Instances
        extend Bunraku::Incomplete

        attr_reader :scope, :override_values, :default_values

        def initialize(scope, override_values = {}, default_values = {}, explainer = nil)
          raise Bunraku::Unsupported, 'Explaining a lookup' if explainer

          @scope = scope
          @override_values = override_values
          @default_values = default_values
        end
      end

      def self.lookup(name, type, default, has_default, merge, invocation, &block)
        options = {
          'value_type' => type, 'merge' => merge && MergeStrategy.strategy(merge).configuration,
          'override' => invocation.override_values, 'default_values_hash' => invocation.default_values
        }
        options['default_value'] = default if has_default && !block
        invocation.scope.call_function('lookup', [name, options], &block)
      end

      # What a Hiera backend is given. Its caches stay here, as backends keep Ruby objects in them.
      class Context < Bunraku::Values::Held
        include Bunraku::Incomplete::Instances

        CACHES = Hash.new { |caches, backend| caches[backend] = {} }
        FILES = {}

        def initialize(number, backend)
          super(number, 'Puppet::LookupContext')
          @backend = backend
        end

        def not_found() throw :no_such_key end
        def interpolate(value) ask('interpolate', value) end
        def environment_name() ask('environment_name').to_sym end
        def invocation() Invocation.new(ask('scope').scope) end
        def module_name() ask('module_name') end

        # Its block is for `lookup --explain` only.
        def explain() nil end

        def cache(key, value) entries[key] = value end
        def cache_all(table) entries.merge!(table) && nil end
        def cache_has_key(key) entries.key?(key) end
        def cached_value(key) entries[key] end
        def cached_entries(&block) block ? entries.each_pair(&block) && nil : entries.each_pair end

        def cached_file_data(path)
          FILES.fetch(path.to_s) do |name|
            text = File.read(name, encoding: 'UTF-8')
            FILES[name] = block_given? ? yield(text) : text
          end
        end

        Bunraku::Values.decoder('lookup context') { |number, backend| new(number, backend) }

        private

        def entries() CACHES[@backend] end
        def ask(method, *arguments) Bunraku::Channel.ask('lookup context', self, method, arguments) end
      end

      class HieraConfig
        extend Bunraku::Incomplete

        def self.symkeys_to_string(data)
          return data.map { |item| symkeys_to_string(item) } if data.is_a?(Array)
          return data unless data.is_a?(Hash)

          data.to_h { |key, item| [key.is_a?(Symbol) ? key.to_s : key, symkeys_to_string(item)] }
        end
      end
    end
  end

  LookupContext = Pops::Lookup::Context
end

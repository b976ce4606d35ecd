module Puppet
  module Util
    module Yaml
      class YamlLoadError < Puppet::Error; end

      class << self
        def safe_load(text, classes = [], path = nil)
          require 'yaml'
          data = YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: path)
          data.nil? ? false : data
        rescue StandardError => e
          raise YamlLoadError.new(e.message, e)
        end

        def safe_load_file(path, classes = []) safe_load(File.read(path, encoding: 'BOM|UTF-8'), classes, path.to_s) end

        def safe_load_file_if_valid(path, classes = [])
          safe_load_file(path, classes)
        rescue YamlLoadError, ArgumentError, Errno::ENOENT
          nil
        end

        def dump(data, path)
          require 'yaml'
          FileSystem.replace_file(path, 0o660) { |file| file.write(YAML.dump(data)) }
        end
      end
    end

    module Json
      class ParseError < StandardError; end

      class << self
        def load(source, options = {})
          text = source.respond_to?(:read) ? source.read : source
          JSON.parse(text, options.merge(symbolize_names: options[:symbolize_keys] || options[:symbolize_names]))
        rescue JSON::ParserError => e
          raise ParseError, e.message
        end

        def load_file(path, options = {}) load(File.read(path, encoding: 'UTF-8'), options) end

        def load_file_if_valid(path, options = {})
          load_file(path, options)
        rescue ParseError, ArgumentError, Errno::ENOENT
          nil
        end

        def dump(value, options = {}) options[:pretty] ? JSON.pretty_generate(value) : JSON.generate(value, options) end
      end
    end
  end

  module Pops
    # Between values and the plain data that a catalog holds.
    module Serialization
      extend Bunraku::Incomplete

      # One conversion. An array or hash that occurs again becomes a reference to its first place.
      class ToDataConverter
        def self.convert(value, options = {}) new(options).convert(value) end

        def initialize(options = {})
          @options = { local_reference: true }.merge(options)
          @places = {}.compare_by_identity
        end

        def convert(value, place = '$')
          case value
          when nil, true, false, Integer, Float, String then value
          when Array, Hash, Types::PSensitiveType::Sensitive then reference_to(value, place) || container(value, place)
          when :default then rich(value)
          when Symbol then @options[:symbol_as_string] || !@options[:rich_data] ? value.to_s : tagged('Symbol', value.to_s)
          else rich(value)
          end
        end

        private

        def tagged(type, data) { '__ptype' => type, '__pvalue' => data } end
        def rich(value) Types.ask(@options[:rich_data] ? 'to data' : 'text', value) end
        def inside(place, key) "#{place}[#{Types.ask('literal', key)}]" end

        def reference_to(value, place)
          first = @places[value] ||= place
          tagged('LocalRef', first) if @options[:local_reference] && !first.equal?(place)
        end

        def container(value, place)
          return value.map.with_index { |item, index| convert(item, "#{place}[#{index}]") } if value.is_a?(Array)
          return tagged('Sensitive', convert(value.unwrap, place.dup)) unless value.is_a?(Hash)

          pairs = value.map { |key, item| [key, convert(item, inside(place, key))] }
          return pairs.to_h if value.keys.all? { |key| key.is_a?(String) && key != '__ptype' }
          return pairs.to_h.transform_keys(&:to_s) unless @options[:rich_data]

          tagged('Hash', pairs.flat_map { |key, item| [convert(key, place.dup), item] })
        end
      end

      module FromDataConverter
        def self.convert(data, _options = {}) Bunraku::Channel.ask('type', 'from data', data) end
      end
    end
  end
end

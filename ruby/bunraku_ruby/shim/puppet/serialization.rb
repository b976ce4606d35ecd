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
        def dump(value, options = {}) options[:pretty] ? JSON.pretty_generate(value) : JSON.generate(value, options) end
      end
    end
  end

  module Pops
    # Between values and the plain data that a catalog holds.
    module Serialization
      extend Bunraku::Incomplete

      module ToDataConverter
        def self.convert(value, options = {})
          raise Bunraku::Unsupported, 'ToDataConverter without rich_data' if options[:rich_data] == false

          Bunraku::Channel.ask('type', 'to data', value)
        end
      end

      module FromDataConverter
        def self.convert(data, _options = {}) Bunraku::Channel.ask('type', 'from data', data) end
      end
    end
  end
end

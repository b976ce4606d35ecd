# Puppet 7's own JSON library, which stdlib used until its release 9.
module PSON
  PSONError = JSON::JSONError
  ParserError = JSON::ParserError
  GeneratorError = JSON::GeneratorError

  class << self
    # It takes only an object or an array, and leaves a `json_class` key alone.
    def parse(source, options = {})
      value = JSON.parse(source, options)
      value.is_a?(Hash) || value.is_a?(Array) ? value : raise(ParserError, 'PSON must be an object or an array')
    end

    def load(source) parse(source.respond_to?(:to_str) ? source.to_str : source.read, max_nesting: false, allow_nan: true) end
    def generate(value, options = nil) JSON.generate(value, options) end
    def dump(...) JSON.dump(...) end

    # An empty object or array takes three lines.
    def pretty_generate(value, options = nil)
      JSON.pretty_generate(value, options).gsub(/^( *)(.*[\[{])\s*([\]}],?)$/, "\\1\\2\n\n\\1\\3")
    end
  end
end

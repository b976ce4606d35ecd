module Puppet
  # Puppet's odds and ends. Modules call them on the module, or include it.
  module Util
    WINDOWS_PATH = %r{\A(?:[a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}i.freeze

    module_function

    def absolute_path?(path, platform = nil)
      path.is_a?(String) && path.match?(platform == :windows ? WINDOWS_PATH : %r{^/})
    end

    def which(program)
      folders = absolute_path?(program) ? ['/'] : ENV.fetch('PATH', '').split(':')
      paths = folders.map { |folder| File.expand_path(program, folder) }
      paths.each { |path| Bunraku::FileAccess.note('test', path) } if Bunraku::Outside.watching?
      Bunraku::FileAccess.unrecorded { paths.find { |path| File.file?(path) && File.executable?(path) } }
    end

    def symbolizehash(table) table.transform_keys { |key| key.respond_to?(:intern) ? key.intern : key } end

    def withenv(variables, _mode = nil)
      before = ENV.to_hash
      variables.each { |name, value| ENV[name.to_s] = value }
      yield
    ensure
      ENV.replace(before)
    end

    def withumask(mask)
      before = File.umask(mask)
      yield
    ensure
      File.umask(before)
    end

    # Yields a new file, which then takes the place of the old one, and its mode.
    def replace_file(path, default_mode, &block)
      mode = File.exist?(path) ? File.stat(path).mode & 0o7777 : default_mode
      FileSystem.replace_file(path, mode.is_a?(String) ? mode.to_i(8) : mode, &block)
    end

    def create_erb(text)
      require 'erb'
      ERB.new(text, trim_mode: '-')
    end

    def uri_encode(text, options = {})
      origin, path, query, fragment = text.match(%r{\A((?:[^:/?#]+:)?(?://[^/?#]*)?)([^?#]*)(?:\?([^#]*))?(?:#(.*))?}m).captures
      encoded = origin + Util.percent_encode(path, %r{[^\w\-.!~*'();/:@&=+$,\[\]]})
      encoded += "?#{query.gsub(/[^&=]+/) { |word| uri_query_encode(word) }}" if query
      encoded += "#{options[:allow_fragment] ? '#' : '%23'}#{uri_query_encode(fragment)}" if fragment
      encoded
    end

    def uri_query_encode(word) word && Util.percent_encode(word, /[^\w\-.~*]/) end
    def uri_unescape(text) text.b.gsub(/%(\h\h)/) { Regexp.last_match(1).hex.chr }.force_encoding('UTF-8') end
    def uri_to_path(uri) uri_unescape(uri.path) end
    def default_env() :posix end
    def get_env(name, *) ENV.fetch(name, nil) end
    def set_env(name, value = nil, *) ENV[name] = value end
    def get_environment(*) ENV.to_hash end
    def merge_environment(variables, *) variables.each { |name, value| ENV[name.to_s] = value } end
    def clear_environment(*) ENV.clear end
    def deterministic_rand_int(seed, max) Random.new(seed).rand(max) end
    def deterministic_rand(seed, max) deterministic_rand_int(seed, max).to_s end
    def benchmark(*) yield end

    def self.percent_encode(text, unsafe) text.b.gsub(unsafe) { |byte| format('%%%02X', byte.ord) }.force_encoding('UTF-8') end
    def self.logmethods(owner, _use_self = true) owner.include(Logging) end

    module Platform
      module_function

      def windows?() false end
      def solaris?() false end
      def jruby?() false end
      def fips_enabled?() false end
    end

    module Package
      module_function

      def versioncmp(left, right, ignore_trailing_zeroes = false)
        [left, right].each { |version| raise TypeError, "A version is a String, not a #{version.class}" unless version.is_a?(String) }
        Bunraku::Channel.ask('versioncmp', left, right, ignore_trailing_zeroes ? true : false)
      end
    end

    module Profiler
      def self.profile(*) yield end
    end
  end
end

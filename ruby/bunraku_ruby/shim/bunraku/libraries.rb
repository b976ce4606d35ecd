module Bunraku
  # What `require` loads. Puppet and Facter themselves never are, even where they are installed.
  module Libraries
    STOOD_IN_FOR = %r{\A(?:puppet|puppet_x(?!/)|facter|semantic_puppet|hiera(?!/backend/))(?:/|\.rb\z|\z)}.freeze
    # Puppet has these loaded, so modules use them without asking. Each comes with a sign that code uses it.
    TAKEN_FOR_GRANTED = {
      'base64' => /Base64/,
      'benchmark' => /Benchmark/,
      'cgi' => /\bCGI\b/,
      'delegate' => /Delegat/,
      'digest' => /Digest/,
      'digest/md5' => /Digest::MD5/,
      'digest/sha1' => /Digest::SHA1/,
      'digest/sha2' => /Digest::SHA[235]/,
      'erb' => /\bERB\b/,
      'etc' => /\bEtc\b/,
      'fileutils' => /FileUtils/,
      'find' => /\bFind\./,
      'forwardable' => /Forwardable/,
      'ipaddr' => /IPAddr/,
      'logger' => /\bLogger\b/,
      'net/http' => /Net::HTTP/,
      'open3' => /Open3/,
      'openssl' => /OpenSSL/,
      'ostruct' => /OpenStruct/,
      'pathname' => /Pathname/,
      'resolv' => /Resolv/,
      'rubygems' => /\bGem(?:::|\.)/,
      'securerandom' => /SecureRandom/,
      'set' => /\bSet\b|to_set/,
      'shellwords' => /shell(?:words|escape|split|join)/i,
      'singleton' => /Singleton/,
      'socket' => /Socket|Addrinfo/,
      'stringio' => /StringIO/,
      'strscan' => /StringScanner/,
      'tempfile' => /Tempfile/,
      'time' => /\b(?:Time|Date|DateTime)\b|iso8601|httpdate|rfc2?822|xmlschema|to_date/,
      'timeout' => /Timeout/,
      'tmpdir' => /tmpdir/,
      'tsort' => /TSort/,
      'uri' => /\bURI\b/,
      'yaml' => /yaml|psych/i,
      'zlib' => /Zlib/
    }.freeze
    # These change nothing for code that does not use them, so a later fork may start with them loaded.
    HARMLESS = [*TAKEN_FOR_GRANTED.keys, 'csv', 'date', 'open-uri', 'rexml/document'].freeze
    # A fork server that was started ahead of need loads these while it waits.
    OFTEN_USED = %w[erb ipaddr set resolv].freeze

    @loaded = {}
    @rubys_own = [SHIM, *$LOAD_PATH].map { |folder| "#{folder}/" }

    class << self
      def load_those_used_by(code)
        code = code.scrub
        TAKEN_FOR_GRANTED.each { |library, sign| require library if !@loaded[library] && code.match?(sign) }
      end

      # Whether a file is the site's, and not one of Ruby's or of a gem.
      def sites?(path) !"#{path}/".start_with?(*@rubys_own) end

      # Stands around Ruby's own `require`, which it yields to.
      def require_feature(name, &original)
        return false if @loaded[name]
        return require_harmless(name, &original) if HARMLESS.include?(name)

        if name.match?(STOOD_IN_FOR)
          path = in_modules(name)
          return path ? original.call(path) : false
        end
        return original.call(name) if name.start_with?('/', '.') || on_load_path?(name)

        path = in_modules(name)
        path ? original.call(path) : require_gem(name, &original)
      end

      # The code may go on without a library, until someone puts it where it was looked for.
      def note_missing(name)
        return unless Outside.watching?

        folders = name.start_with?('/', '.') ? ['.'] : $LOAD_PATH
        folders.product([name, "#{name}.rb"]) { |folder, file| FileAccess.note('test', File.absolute_path(file, folder)) }
      end

      private

      def require_harmless(name)
        # In newer Rubies some of them are gems.
        return require_gem(name) unless @loaded['rubygems'] || on_load_path?(name)

        fresh = FileAccess.unrecorded { yield name }
        @loaded[name] = true
        @rubys_own += FileAccess.unrecorded { Gem.path.map { |folder| "#{folder}/" } } if name == 'rubygems'
        Channel.tell('preload', 'library', name)
        fresh
      end

      def on_load_path?(name)
        $LOAD_PATH.resolve_feature_path(name)
      rescue LoadError # How Ruby 3.0 and older say no.
        false
      end

      def in_modules(name)
        Channel.ask('library', name.delete_suffix('.rb')) if Channel.usable? && FileAccess.recording?
      end

      # RubyGems takes longer to start than all the rest, so it waits until a gem is wanted.
      def require_gem(name)
        return yield name unless FileAccess.recording?

        unless @loaded['rubygems']
          require 'rubygems'
          return require name
        end
        # The gem's own files are not on record, but installing another version changes one of these folders.
        Gem.path.each { |folder| Channel.ask('file', 'list', "#{folder}/specifications") } if Outside.watching? && Channel.usable?
        yield name
      end
    end
  end
end

module Kernel
  alias bunraku_require require

  def require(name)
    Bunraku::Libraries.require_feature(File.path(name)) do |feature|
      known = $LOADED_FEATURES.size
      bunraku_require(feature).tap { |fresh| Bunraku::Outside.loaded($LOADED_FEATURES.drop(known)) if fresh }
    end
  rescue LoadError
    Bunraku::Libraries.note_missing(File.path(name))
    raise
  end

  alias bunraku_load load

  def load(name, *wrap)
    bunraku_load(name, *wrap)
  rescue LoadError
    Bunraku::Libraries.note_missing(File.path(name))
    raise
  end
  private :require, :bunraku_require, :load, :bunraku_load
end

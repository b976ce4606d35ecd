module Bunraku
  # What `require` may load. Puppet itself never is: the shim stands in for it.
  module Loading
    STOOD_IN_FOR = %r{\A(?:puppet|facter|hiera|semantic_puppet)(?:/|\.rb\z|\z)}.freeze
    # Puppet has these loaded, so modules use them without asking.
    TAKEN_FOR_GRANTED = {
      'yaml' => /yaml|psych/i, 'set' => /\bSet\b|to_set/, 'ipaddr' => /IPAddr/, 'digest' => /Digest/, 'base64' => /Base64/,
      'uri' => /\bURI\b/, 'cgi' => /\bCGI\b/, 'erb' => /\bERB\b/, 'openssl' => /OpenSSL/, 'pathname' => /Pathname/,
      'time' => /\b(?:Time|Date|DateTime)\b/, 'fileutils' => /FileUtils/, 'tempfile' => /Tempfile/, 'stringio' => /StringIO/,
      'securerandom' => /SecureRandom/, 'socket' => /Socket/, 'etc' => /\bEtc\b/, 'shellwords' => /shell(?:words|escape|split|join)/i,
      'ostruct' => /OpenStruct/, 'timeout' => /Timeout/, 'net/http' => /Net::HTTP/, 'zlib' => /Zlib/,
      'rubygems' => /\bGem\b/, 'resolv' => /Resolv/, 'open3' => /Open3/, 'find' => /\bFind\./, 'singleton' => /Singleton/,
      'tmpdir' => /tmpdir/, 'benchmark' => /Benchmark/, 'forwardable' => /Forwardable/
    }.freeze
    # A sidecar that was started ahead of need loads these while it waits.
    OFTEN_USED = %w[erb ipaddr set resolv].freeze

    class << self
      attr_reader :folders, :busy

      def start(folders)
        @folders = folders.select { |folder| File.directory?(folder) }
        @reported = $LOADED_FEATURES.size
        $LOAD_PATH.concat(@folders)
        TracePoint.new(:script_compiled) do |event|
          file = event.instruction_sequence.path
          libraries_for(File.read(file).scrub.gsub(/^\s*#.*/, '')) if event.eval_script.nil? && file.start_with?(*@folders)
        end.enable
      end

      def libraries_for(code)
        TAKEN_FOR_GRANTED.each { |library, use| require library if code.match?(use) }
      end

      def evaluate(path, code)
        @busy = true
        libraries_for(code.gsub(/^\s*#.*/, ''))
        eval(code, TOPLEVEL_BINDING.dup, path, 1)
      ensure
        @busy = false
      end

      # The modules' own files among those loaded since last time.
      def newly_required
        return [] if @reported == $LOADED_FEATURES.size

        fresh = $LOADED_FEATURES.drop(@reported).select { |file| file.start_with?(*@folders) }
        @reported = $LOADED_FEATURES.size
        fresh
      end
    end
  end
end

module Kernel
  alias bunraku_require require

  def require(name)
    name = name.to_s
    return bunraku_require(name) unless name.match?(Bunraku::Loading::STOOD_IN_FOR)

    own = Bunraku::Loading.folders.map { |folder| File.join(folder, "#{name.delete_suffix('.rb')}.rb") }.find { |file| File.file?(file) }
    own ? bunraku_require(own) : false
  rescue LoadError
    # RubyGems takes longer to start than all the rest, so it waits until a gem is wanted.
    return false if Bunraku::Types.loading && !name.start_with?('puppet_x')
    raise if Object.const_defined?(:Gem)

    bunraku_require('rubygems')
    require(name)
  end
  private :require
end

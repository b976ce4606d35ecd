module Bunraku
  # Tells a compile when Ruby code turns to the world outside it, other than to read a file: see file_access.rb.
  module Outside
    # Native extensions that only compute, or whose ways out are watched here.
    KNOWN_EXTENSIONS = %r{/(?:
      (?:enc|digest|json/ext|erb|cgi|io|racc|rbconfig|ripper)/[\w/]+|bcrypt_ext|bigdecimal|date_core|digest|etc|fcntl|fiber|
      monitor|nkf|openssl|pathname|psych|ripper|socket|stringio|strscan|zlib
    )\.so\z}x.freeze

    @seen = {}
    @within = nil
    @watched = {}

    class << self
      def watch!() @watching = true end
      def watching?() @watching && FileAccess.recording? end

      # Something whose answer may differ at any time, and which does no harm. Python hears of it with the next message.
      def changing(what)
        @seen[['changing', @within || what]] = true if watching?
      end

      def variable(name)
        @seen[['variable', name.to_s]] = true if watching? && !@within
      end

      # Something that must not happen twice. Python answers first, and may forbid it.
      def effect(what)
        return changing(what) if @within
        return unless watching?

        Channel.usable? ? Channel.ask('outside', 'effect', what) : @seen[['effect', what]] = true
      end

      def report
        return if @seen.empty?

        seen = @seen.keys
        @seen = {}
        seen.each { |kind, what| Channel.tell('outside', kind, what) }
      end

      # All that happens in the block is a part of one harmless thing.
      def within(what)
        changing(what)
        outer = @within
        @within = what
        yield
      ensure
        @within = outer
      end

      # After each `require`, with the files that it loaded.
      def loaded(features)
        unknown = features.find { |path| path.end_with?('.so') && !path.match?(KNOWN_EXTENSIONS) }
        effect("the extension #{File.basename(unknown)}") if unknown
        LIBRARIES.each do |constant, hooks|
          next if @watched[constant] || !features.any? { |path| path.end_with?(constant) }

          @watched[constant] = true
          instance_exec(&hooks)
        end
      end

      # Has the block see the arguments of each call of those methods that the owner has.
      def before(owner, names, &note)
        hooks = Module.new
        names.each do |name|
          hidden = owner.private_method_defined?(name)
          next unless hidden || owner.method_defined?(name)

          hooks.define_method(name) do |*arguments, &block|
            note.call(*arguments)
            super(*arguments, &block)
          end
          hooks.send(:ruby2_keywords, name)
          hooks.send(:private, name) if hidden
        end
        owner == Object ? Object.include(hooks) : owner.prepend(hooks)
      end

      def changes(what, owners, names) owners.each { |owner| before(owner, names) { changing(what) } } end
      def acts(what, owners, names) owners.each { |owner| before(owner, names) { effect(what) } } end
    end

    CLOCK = 'the clock'.freeze
    CHANCE = 'a random number'.freeze
    KERNEL = [Object, Kernel.singleton_class].freeze

    # By the end of the path of the file that defines them.
    LIBRARIES = {
      '/date_core.so' => proc do
        changes(CLOCK, [Date.singleton_class, DateTime.singleton_class], %i[today now parse strptime])
      end,
      '/etc.so' => proc { changes('the accounts of the host', [Etc.singleton_class], Etc.singleton_methods) },
      '/openssl.so' => proc do
        changes(CHANCE, [OpenSSL::Random.singleton_class], %i[random_bytes pseudo_bytes])
        changes(CHANCE, [OpenSSL::BN.singleton_class], %i[rand pseudo_rand rand_range generate_prime])
        changes(CHANCE, [OpenSSL::PKey.singleton_class], %i[generate_key generate_parameters])
        changes(CHANCE, [OpenSSL::PKey::PKey], %i[sign encrypt])
        changes(CHANCE, [OpenSSL::PKey::EC], %i[generate_key generate_key!])
        changes(CHANCE, [OpenSSL::PKey::EC.singleton_class], %i[generate])
        changes(CHANCE, [OpenSSL::PKCS7.singleton_class], %i[encrypt sign])
        changes('a store of certificates', [OpenSSL::X509::Store], %i[add_file add_path set_default_paths verify])
        before(OpenSSL::PKey::RSA, %i[initialize]) { |size| changing(CHANCE) if size.is_a?(Integer) }
      end,
      '/zlib.so' => proc do
        FileAccess.intercept(Zlib::GzipReader, 'read', %i[open])
        FileAccess.intercept(Zlib::GzipWriter, 'write', %i[open])
      end,
      '/resolv.rb' => proc do
        Resolv::DNS.prepend(Resolving)
      end
    }.freeze

    # A query uses sockets, random ports and the clock.
    module Resolving
      def fetch_resource(*) Outside.within('DNS') { super } end
    end

    changes(CLOCK, [Time.singleton_class], %i[now])
    before(Time.singleton_class, %i[new]) { |year| changing(CLOCK) if year.nil? || year.is_a?(Hash) }
    changes(CLOCK, [Process.singleton_class], %i[clock_gettime times])

    changes(CHANCE, KERNEL, %i[rand srand])
    changes(CHANCE, [Random.singleton_class], %i[rand bytes random_number urandom new_seed seed])
    before(Random, %i[initialize]) { |seed| changing(CHANCE) unless seed }
    before(Array, %i[shuffle shuffle! sample]) { |*given| changing(CHANCE) unless given.last.is_a?(Hash) }

    before(ENV.singleton_class, %i[[] fetch key? has_key? include? member?]) { |name| variable(name) }
    changes('the environment variables', [ENV.singleton_class],
            %i[to_h to_hash to_a each each_pair each_key keys values values_at select filter reject slice inspect
               each_value assoc except filter_map invert key size])

    STATUS = %i[
      size size? zero? empty? mtime ctime atime birthtime stat lstat ftype symlink? readlink realpath realdirpath
      executable? writable? executable_real? writable_real? grpowned? setuid? setgid? sticky?
      world_readable? world_writable? owned? identical? socket? pipe? blockdev? chardev?
    ].freeze
    [File, FileTest].each do |owner|
      before(owner.singleton_class, STATUS) do
        # RubyGems looks at the folders of the load path for each `require`.
        changing('the status of a file') if watching? && !caller(2, 1).first.include?('/rubygems')
      end
    end
    changes('the status of a file', [File], %i[mtime ctime atime birthtime stat lstat])
    changes('the status of a file', [File::Stat], %i[initialize])
    changes('the status of a file', KERNEL, %i[test])
    changes('a folder', [Dir.singleton_class], %i[open new empty?])
    acts('a change to a file', [File.singleton_class],
         %i[delete unlink rename chmod lchmod chown lchown utime symlink link truncate mkfifo])
    acts('a change to a file', [Dir.singleton_class], %i[mkdir rmdir delete unlink])
    acts('a file by its descriptor', [IO.singleton_class], %i[sysopen copy_stream])
    acts('a file by its descriptor', [IO], %i[reopen])

    acts('another program', KERNEL, %i[` system spawn exec fork])
    acts('another program', [Process.singleton_class], %i[spawn exec fork kill])
    acts('another program', [IO.singleton_class], %i[popen])

    changes('DNS', [Addrinfo.singleton_class], %i[getaddrinfo ip tcp udp])
    changes('DNS', [Addrinfo], %i[getnameinfo])
    changes('DNS', [IPSocket.singleton_class, TCPSocket.singleton_class, Socket.singleton_class],
            %i[getaddress getaddrinfo getnameinfo gethostbyname gethostbyaddr])
    changes('the network settings of the host', [Socket.singleton_class], %i[gethostname ip_address_list getifaddrs])
    acts('the network', [Socket, TCPSocket, UDPSocket, UNIXSocket], %i[initialize])
  end
end

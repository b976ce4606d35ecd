module Puppet
  module Util
    # Runs programs for modules' code.
    module Execution
      # What a program printed.
      class ProcessOutput < String
        attr_reader :exitstatus

        def initialize(text, exitstatus)
          super(text)
          @exitstatus = exitstatus
        end
      end

      # As in Puppet, these hold only when no options at all are given.
      WITHOUT_OPTIONS = { failonfail: true, combine: true }.freeze
      POLL_SECONDS = 0.05
      NOT_STARTED = 1

      class << self
        # An array is run as it is, and a string as Ruby's `exec` would: by a shell if it needs one.
        def execute(command, options = WITHOUT_OPTIONS)
          words = [command].flatten.map(&:to_s)
          shown = options[:sensitive] ? '[redacted]' : words.join(' ')
          if options[:cwd] && !File.directory?(options[:cwd])
            raise ArgumentError, "The working directory #{options[:cwd]} does not exist"
          end

          Puppet.debug { "Executing: '#{shown}'" }
          output = run(words, options)
          if options[:failonfail] && output.exitstatus != 0
            raise ExecutionFailure, "Execution of '#{shown}' returned #{output.exitstatus}: #{output.scrub.strip}"
          end

          output
        end

        # Yields the program's output, with its errors, as a stream.
        def execpipe(command, failonfail = true, &block)
          result = IO.popen({ 'LANG' => 'C', 'LC_ALL' => 'C' }, "#{Array(command).join(' ')} 2>&1", &block)
          raise ExecutionFailure, result.to_s if failonfail && !Process.last_status.success?

          result
        end

        def ruby_path() RbConfig.ruby end

        private

        def run(words, options)
          input = File.open(options[:stdinfile] || File::NULL)
          reader, writer = IO.pipe
          output = options[:squelch] ? File::NULL : writer
          streams = { in: input, out: output, err: options[:combine] ? output : File::NULL }
          pid = fork { become(words, options, streams) }
          writer.close
          started(pid)
          collect(pid, reader).tap { pid = nil }
        ensure
          [input, reader, writer].compact.each(&:close)
          stop(pid) if pid # A Timeout has interrupted the wait.
          started(nil)
        end

        # A fork that applies resources does more here.
        def started(_pid) nil end
        def detach() nil end

        def become(words, options, streams)
          detach
          Dir.chdir(options[:cwd]) if options[:cwd]
          change_account(options[:uid], options[:gid])
          exec(environment(options), *words, streams)
        rescue Exception => e # Nothing but the program may go on in this process.
          streams[:err].write("Could not run the command: #{e.message}\n") if streams[:err].is_a?(IO)
        ensure
          exit!(NOT_STARTED)
        end

        def environment(options)
          unset = %w[HOME USER LOGNAME]
          locale = {}
          if options.fetch(:override_locale, true)
            unset += ENV.keys.grep(/\A(?:LANGUAGE|LC_\w+)\z/)
            locale = { 'LANG' => 'C', 'LC_ALL' => 'C' }
          end
          custom = (options[:custom_environment] || {}).transform_keys(&:to_s)
          unset.to_h { |name| [name, nil] }.merge(locale, custom)
        end

        def change_account(user, group)
          return unless user || group

          require 'etc'
          account = user && (user.to_s.match?(/\A\d+\z/) ? Etc.getpwuid(user.to_i) : Etc.getpwnam(user.to_s))
          gid = group ? group_id(group) : account.gid
          Process.initgroups(account.name, gid) if account && Process.euid.zero?
          Process::GID.change_privilege(gid)
          Process::UID.change_privilege(account.uid) if account
        end

        def group_id(group) group.to_s.match?(/\A\d+\z/) ? group.to_i : Etc.getgrnam(group.to_s).gid end

        # Ends with the program, though a daemon that it started may keep the pipe open.
        def collect(pid, reader)
          text = String.new
          status = nil
          until status
            IO.select([reader], nil, nil, POLL_SECONDS)
            closed = drain(reader, text)
            _, status = Process.wait2(pid, closed ? 0 : Process::WNOHANG)
          end
          drain(reader, text)
          ProcessOutput.new(text.force_encoding(Encoding.default_external), status.exitstatus)
        end

        # Reads what has arrived, and says whether the pipe has closed.
        def drain(reader, text)
          while (chunk = reader.read_nonblock(65_536, exception: false)).is_a?(String)
            text << chunk
          end
          chunk.nil?
        end

        def stop(pid)
          Process.kill('TERM', pid)
          Process.detach(pid)
        end
      end
    end
  end
end

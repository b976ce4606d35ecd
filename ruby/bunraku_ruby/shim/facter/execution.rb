module Facter
  module Core
    # Runs the commands of facts.
    module Execution
      class ExecutionFailure < StandardError; end

      module_function

      def search_paths() ENV.fetch('PATH', '').split(':') end
      def absolute_path?(path) path.start_with?('/') end

      def which(program)
        candidates = absolute_path?(program) ? [program] : search_paths.map { |folder| File.join(folder, program) }
        candidates.find { |path| File.file?(path) && File.executable?(path) }
      end

      def with_env(values)
        before = ENV.to_hash
        ENV.update(values)
        yield
      ensure
        ENV.replace(before)
      end

      def exec(command) execute(command, on_fail: nil) end

      # With its program's whole path, or nil if there is no such program.
      def expand_command(command)
        parts = command.match(/\A\s*(?:"([^"]+)"|'([^']+)'|(\S+))/)
        path = parts && which(parts.captures.compact.first)
        path && "#{path.match?(/\s/) ? "'#{path}'" : path}#{parts.post_match}"
      end

      def execute(command, options = {})
        unless options[:expand] == false || options[:logger] || expand_command(command)
          raise ExecutionFailure, "Could not execute '#{command}': command not found"
        end

        capture(command, options[:timeout] || options[:time_limit] || options[:limit])
      rescue ExecutionFailure
        options.fetch(:on_fail, :raise) == :raise ? raise : options[:on_fail]
      end

      def capture(command, limit)
        require 'timeout'
        IO.popen({ 'LC_ALL' => 'C', 'LANG' => 'C' }, ['/bin/sh', '-c', command], err: File::NULL) do |pipe|
          Timeout.timeout(limit) { pipe.read.scrub.strip }
        rescue Timeout::Error
          Process.kill('KILL', pipe.pid)
          raise ExecutionFailure, "'#{command}' took over #{limit} seconds"
        end
      end
    end
  end
end

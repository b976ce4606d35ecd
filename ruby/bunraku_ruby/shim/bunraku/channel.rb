module Bunraku
  # A fork's connection to Python. fork.py describes the messages.
  module Channel
    # Marks an exception of Python's on its way through Ruby code.
    module Passing
      attr_accessor :bunraku_place, :bunraku_depth
    end

    # next(), return() or the like: not for a bare `rescue` to catch.
    class Jump < Exception; end

    BACKTRACE_LENGTH = 20
    EXIT_SECONDS = 2
    UNINTERRUPTED = { Object => :never }.freeze
    INTERRUPTIBLE = { Object => :immediate }.freeze

    @depth = 0

    class << self
      def open?() !@connection.nil? end

      def serve(connection)
        @connection = connection
        connection.set_encoding('UTF-8')
        connection.sync = true
        connection.close_on_exec = true
        @pid = Process.pid
        @thread = Thread.current
        loop { answer(read) }
      end

      # Whether the running code may talk to Python. A module's own threads and forks may not.
      def usable?() Thread.current == @thread && Process.pid == @pid end

      def ask(question, *arguments)
        raise Unsupported, "Asking for #{question} from another thread or process" unless usable?

        # A Timeout must not strike between a question and its answer.
        Thread.handle_interrupt(UNINTERRUPTED) do
          Outside.report
          write(Values.message(['call', question], arguments))
          kind, *rest = reply
          kind == 'ok' ? rest.first : raise(passing(*rest))
        end
      end

      def tell(question, *arguments)
        write(Values.message(['notice', question], arguments)) if usable?
        nil
      end

      private

      def passing(class_name, text, place, original)
        error = original ? Values.object(original) : Object.const_get(class_name).new(text)
        error.extend(Passing)
        error.bunraku_place = place
        error.bunraku_depth = @depth
        error
      end

      # Serves Python's calls until it ends this one. If Ruby code jumps out of such a call, it still waits for that.
      def reply
        message = read
        while message.first == 'call'
          answer(message)
          message = read
        end
        ended = true
        message.first == 'ok' ? ['ok', Values.decode(message[1])] : message
      ensure
        reply unless ended
      end

      def answer(message)
        @depth += 1
        _, operation, *arguments = message
        arguments.map! { |argument| Values.decode(argument) }
        line = outcome do
          Changes.reporting { Thread.handle_interrupt(INTERRUPTIBLE) { Operations.public_send(operation, *arguments) } }
        end
      ensure
        Outside.report
        write(line || JSON.generate(['error', 'Ruby code has jumped out of this call', Jump.name, [], Values.keep(Jump.new), nil]))
        @depth -= 1
      end

      def outcome
        Values.message(['ok'], [yield])
      rescue Exception => e # A module may raise anything, `exit` included.
        exit!(1) unless usable? # A fork that a module made must not answer as well.
        place = e.bunraku_place if e.is_a?(Passing) && e.bunraku_depth == @depth
        JSON.generate(['error', describe(e), e.class.name.to_s, backtrace(e), Values.keep(e), place])
      end

      def describe(error)
        text = Values.printable(error.message)
        # Ruby quotes the receiver, which may be a secret or all of a node's facts.
        return text.sub(/(frozen [\w:]+): .*\z/m, '\1') if error.is_a?(FrozenError)

        error.is_a?(NameError) ? text.sub(/ for (?!nil|template).*:([A-Z][\w:]*)\z/m, ' for a \1') : text
      end

      def backtrace(error)
        places = (error.backtrace || []).filter_map { |line| Values.printable(line).match(/\A(.+?):(\d+)/) }
        places.reject! { |place| place[1].start_with?(SHIM, '<internal') }
        places.first(BACKTRACE_LENGTH).map { |place| [place[1], place[2].to_i] }
      end

      def read
        line = @connection.gets("\n") or finish
        JSON.parse(line, max_nesting: false)
      rescue Errno::ECONNRESET
        finish
      end

      def write(line)
        @connection.write(line << "\n")
      rescue Errno::EPIPE
        finish
      end

      # A full exit flushes open files and removes temporary ones, but takes longer than most compiles' Ruby does.
      def finish
        exit!(0) unless FileAccess.wrote? && @depth.zero?

        # Nobody waits for this process now, so a module's `at_exit` must not keep it for good.
        Thread.new { sleep(EXIT_SECONDS) && exit!(0) }
        exit(0)
      end
    end
  end
end

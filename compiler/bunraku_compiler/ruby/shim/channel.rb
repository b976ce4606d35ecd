module Bunraku
  # JSON lines to and from the compiler, on what were standard input and output.
  module Channel
    # An error of the compiler's on its way through Ruby code. It goes back by its number.
    module Passing
      attr_accessor :bunraku_number
    end

    # next(), return() or not_found(): not for a bare `rescue` to catch.
    class Jump < Exception; end

    INPUT = $stdin.dup
    OUTPUT = $stdout.dup
    OUTPUT.sync = true
    $stdin.reopen(File::NULL)
    $stdout.reopen($stderr)
    SHIM = __dir__

    class << self
      def serve
        Loading::OFTEN_USED.each { |library| require library unless IO.select([INPUT], nil, nil, 0) }
        answer(read) while true
      end

      def ask(name, *arguments)
        write(['call', name, *Values.encode(arguments)])
        message = read
        message = (answer(message); read) while message[0] == 'call'
        return Values.decode(message[1]) if message[0] == 'ok'

        kind = { 'break' => StopIteration, 'jump' => Jump }.fetch(message[2], Puppet::ParseError)
        raise kind.new(message[1]).extend(Passing).tap { |error| error.bunraku_number = message[3] }
      end

      private

      def answer(message)
        reply = begin
          JSON.generate(['ok', Requests.public_send(*message.drop(1))], max_nesting: false)
        rescue Exception => e # A module may raise anything, `exit` included.
          JSON.generate(['error', describe(e), backtrace(e), (e.bunraku_number if e.is_a?(Passing))])
        end
        required = Loading.newly_required
        write(['required', required]) unless required.empty?
        OUTPUT.write(reply, "\n")
      end

      def describe(error)
        text = error.message.dup.force_encoding('UTF-8').scrub
        # Ruby quotes the receiver, which may be a secret or all of a node's facts.
        error.is_a?(NameError) ? text.sub(/ for (?!nil|template).*:([A-Z][\w:]*)\z/m, ' for a \1') : text
      end

      def backtrace(error)
        places = (error.backtrace || []).filter_map { |line| line.match(/\A(.+?):(\d+)/) }
        places.reject { |place| place[1].start_with?(SHIM, '<internal') }.first(20).map { |place| [place[1], place[2].to_i] }
      end

      def read
        JSON.parse(INPUT.gets || exit!(0), max_nesting: false)
      end

      def write(message)
        OUTPUT.write(JSON.generate(message, max_nesting: false), "\n")
      end
    end
  end
end

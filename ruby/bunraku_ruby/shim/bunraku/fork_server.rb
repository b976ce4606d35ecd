module Bunraku
  # The long-lived process. It runs no module's code, so each of its forks starts clean.
  class ForkServer
    def initialize(orders, descriptor)
      @orders = orders
      @sockets = UNIXSocket.for_fd(descriptor)
      @forks = {}
    end

    def serve
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr)
      $stdout.sync = true
      # A service manager signals every process, but a server that is draining still needs this one.
      trap('TERM') { nil }
      Libraries::OFTEN_USED.each { |library| require library unless IO.select([@orders], nil, nil, 0) }
      while (line = @orders.gets)
        order, argument = JSON.parse(line)
        break if order == 'exit'

        obey(order, argument)
      end
      @forks.each_key { |number| kill(number) }
      exit!(0)
    end

    private

    def obey(order, argument)
      case order
      when 'fork' then start(argument)
      when 'kill' then kill(argument)
      when 'release' then Process.detach(@forks.delete(argument)) if @forks.key?(argument)
      when 'preload' then preload(argument)
      when 'forget' then Code.forget
      end
    end

    def start(number)
      connection = @sockets.recv_io
      @forks[number] = pid = fork do
        Process.setpgid(0, 0)
        [@orders, @sockets].each(&:close)
        Channel.serve(connection)
      end
      connection.close
      lead_a_group(pid)
      # Until a fork is waited for, its number cannot be given to another process, so `kill` is safe.
      @forks.delete_if { |_, each| Process.wait(each, Process::WNOHANG) }
    end

    # Both sides do this, so that it has happened before either goes on.
    def lead_a_group(pid)
      Process.setpgid(pid, pid)
    rescue Errno::EACCES, Errno::ESRCH
      nil # The fork has got there first.
    end

    def kill(number)
      pid = @forks[number] or return
      Process.kill('KILL', -pid)
    rescue Errno::ESRCH
      nil # It has ended by itself.
    end

    def preload(items)
      items.each do |kind, name, key, text|
        kind == 'library' ? require(name) : Code.compiled(kind, name, key) { text }
      rescue ScriptError, StandardError
        next # The fork that needs it meets the same error, and can report it.
      end
      # Otherwise each fork would collect the same garbage.
      GC.start
    end
  end
end

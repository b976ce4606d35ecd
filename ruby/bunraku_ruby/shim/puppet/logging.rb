module Puppet
  module Util
    # The levels of the log. Python keeps the log itself.
    class Log
      LEVELS = %i[debug info notice warning err alert emerg crit].freeze

      @level = :info
      @said = {}

      class << self
        attr_accessor :level

        def levels() LEVELS end
        def sendlevel?(level) LEVELS.index(level) >= LEVELS.index(@level) end
        def first_time?(key) !@said.key?(key) && (@said[key] = true) end

        def create(options)
          level = options.fetch(:level).to_sym
          Bunraku::Channel.tell('log', level.to_s, Bunraku::Values.printable(options[:message])) if sendlevel?(level)
        end
      end
    end

    # Gives an object a method for each level.
    module Logging
      Log::LEVELS.each do |level|
        define_method(level) do |*words, &block|
          send_log(level, block ? block.call(*words) : words.join(' ')) if Log.sendlevel?(level)
          nil
        end
      end

      def send_log(level, message) Log.create(level: level, message: message) end
      def deprecation_warning(message, key = nil) warn_once('deprecations', key || message, message) end
      def log_exception(error, message = :default, *) send_log(:err, message == :default ? error.message : message) end

      def log_and_raise(error, message)
        log_exception(error, message)
        raise error, "#{message}\n#{error}"
      end

      def warn_once(kind, key, message, _file = nil, _line = nil, level = :warning)
        send_log(level, message) if Log.first_time?([kind, key])
        nil
      end
    end

    module Warnings
      module_function

      def warnonce(message) Puppet.warn_once('once', message, message) end
      def notice_once(message) Puppet.warn_once('once', message, message, nil, nil, :notice) end
      def debug_once(message) Puppet.warn_once('once', message, message, nil, nil, :debug) end
    end
  end

  extend Util::Logging
end

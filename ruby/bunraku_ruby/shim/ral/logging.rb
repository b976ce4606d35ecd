module Puppet
  module Util
    class Log
      # A message from a resource, an attribute or a provider is logged under its path.
      def self.create(options)
        level = options.fetch(:level).to_sym
        return unless sendlevel?(level)

        source = options[:source]
        place = source.respond_to?(:bunraku_log_source) ? source.bunraku_log_source : source.to_s
        Bunraku::Channel.tell('log', level.to_s, *[options[:message], place].map { |text| Bunraku::Values.printable(text) })
      end
    end

    module Logging
      def send_log(level, message)
        Log.create(level: level, message: message, source: (self if respond_to?(:bunraku_log_source)))
      end
    end
  end
end

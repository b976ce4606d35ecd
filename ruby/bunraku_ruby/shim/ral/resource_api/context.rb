module Puppet
  module ResourceApi
    # What a provider logs with, and learns of its type from.
    class BaseContext
      include Bunraku::Incomplete::Instances

      attr_reader :type

      def initialize(definition) @type = definition.is_a?(Hash) ? TypeDefinition.new(definition) : definition end
      def failed?() !@failure.nil? end
      def reset_failed() @failure = nil end
      def bunraku_failure() @failure end
      def feature_support?(feature) type.feature?(feature) end
      def log_exception(error, message: 'Error encountered', **) err("#{message}: #{error.message}") end
      def failed(titles, message: 'Updating has failed') err(titles, message) end
      def processed(title, current, wanted) notice("Processed #{title} from #{current} to #{wanted}") end
      def processing(title, _current, _wanted, message = 'Processing', &work) attempt(title, message, &work) end

      # Each takes a message, or titles and a message.
      %i[debug info notice warning err].each do |level|
        define_method(level) do |*titles, message|
          Util::Log.create(level: level, message: "#{titles.empty? ? @subject || type.name : subject(titles)}: #{message}")
        end
      end

      %i[creating updating deleting failing].each do |step|
        define_method(step) { |titles, message: step.to_s.capitalize, &work| attempt(titles, message, &work) }
      end

      %i[created updated deleted].each do |step|
        define_method(step) { |titles, message: step.to_s.capitalize| notice("#{message}: #{titles}") }
      end

      def attribute_changed(title, attribute, current, wanted, message: nil)
        values = [current, wanted].map { |value| Parameter.format_value_for_display(value) }
        notice(["#{title}: attribute '#{attribute}' changed from #{values.join(' to ')}", *message].join(': '))
      end

      private

      def subject(titles) "#{type.name}[#{[titles].flatten.compact.join(', ')}]" end

      # An error does not leave the block. It fails the resource once `set` has returned.
      def attempt(titles, step)
        @subject = "#{subject(titles)}: #{step}"
        yield
        debug('Finished')
      rescue StandardError => e
        @failure = "#{@subject} failed: #{e.message}"
      ensure
        @subject = nil
      end
    end

    class PuppetContext < BaseContext; end
  end
end

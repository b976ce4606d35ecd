require 'set'
require 'time'

module Bunraku
  # A part of a report. Each class declares its fields, and how one is made from what the agent sent.
  module ReportPart
    TIME = ->(text) { Time.parse(text) if text }
    SYMBOL = ->(text) { text&.to_sym }
    TAGS = ->(names) { Puppet::Util::TagSet.new(names) }

    module Declaring
      def from_data_hash(data) allocate.tap { |part| part.bunraku_fill(data) } end
      def bunraku_fields() @bunraku_fields ||= {} end

      # An `optional` one is written out only if it has a value.
      def fields(*names, from: :itself.to_proc, optional: false)
        names.each { |name| bunraku_fields[name.to_s] = [from, optional] }
        attr_accessor(*names)
      end
    end

    def self.included(part) part.extend(Declaring) end

    def self.plain(value)
      case value
      when ReportPart then value.to_data_hash
      when Hash then value.transform_values { |each| plain(each) }
      when Array, Set then value.map { |each| plain(each) }
      when Time then value.iso8601(9)
      when Symbol then value.to_s
      else value
      end
    end

    def bunraku_fill(data)
      self.class.bunraku_fields.each { |name, (from, _)| instance_variable_set("@#{name}", from.call(data[name])) }
    end

    def to_data_hash
      self.class.bunraku_fields.each_with_object({}) do |(name, (_, optional)), data|
        value = instance_variable_get("@#{name}")
        data[name] = ReportPart.plain(value) unless optional && value.nil?
      end
    end

    def to_json(*options) to_data_hash.to_json(*options) end
    def encode_with(coder) coder.represent_map("!ruby/object:#{self.class.name}", to_data_hash) end
  end

  # For a part that has tags.
  module Tagged
    def tagged?(*names) names.flatten.any? { |name| tags.include?(name.to_s.downcase) } end
  end
end

module Puppet
  module Util
    class TagSet < Set
      def join(*separator) to_a.join(*separator) end
      def to_json(*options) to_a.to_json(*options) end
    end

    # One line of a report's log.
    class Log
      include Bunraku::ReportPart
      include Bunraku::Tagged

      fields :level, from: SYMBOL
      fields :message, :source
      fields :tags, from: TAGS
      fields :time, from: TIME
      fields :file, :line

      def to_s() message end
      def to_hash() to_data_hash end
      def to_report() "#{time} #{source} (#{level}): #{message}" end
    end

    # A family of figures. Each of `values` is a name, a label and a number.
    class Metric
      include Bunraku::ReportPart

      fields :name, :label, :values
      remove_method :values

      def self.labelize(name) name.to_s.tr('_', ' ').capitalize end

      def values() @values.sort_by { |_, label, _| label } end
      def [](name) @values.assoc(name)&.last || 0 end
    end
  end

  Log = Util::Log

  class Transaction
    extend Bunraku::Incomplete

    # One change to a property, made or not.
    class Event
      include Bunraku::ReportPart

      fields :audited, :property, :previous_value, :desired_value, :historical_value, :message
      fields :name, from: SYMBOL
      fields :status
      fields :time, from: TIME
      fields :redacted, from: ->(given) { given || false }
      fields :corrective_change
      # An agent does not send these, so Puppet Server has no value for them either.
      attr_reader :resource, :file, :line, :source_description

      def to_s() message end
    end
  end

  class Resource
    # What a run did to one resource.
    class Status
      include Bunraku::ReportPart
      include Bunraku::Tagged

      STATES = %i[skipped failed failed_to_restart restarted changed out_of_sync scheduled corrective_change].freeze

      fields :title, :file, :line, :resource, :resource_type, :provider_used, :containment_path, :evaluation_time
      fields :tags, from: TAGS
      fields :time, from: TIME
      fields :failed
      fields :failed_to_restart, from: ->(given) { given || false }
      fields :changed, :out_of_sync, :skipped, :change_count, :out_of_sync_count
      fields :events, from: ->(events) { Array(events).map { |event| Transaction::Event.from_data_hash(event) } }
      fields :corrective_change
      # Nor these.
      attr_reader :restarted, :scheduled, :source_description

      STATES.each { |state| define_method("#{state}?") { public_send(state) ? true : false } }
    end
  end

  class Transaction
    # An agent's report. A processor's methods are added to it.
    class Report
      include Bunraku::ReportPart

      TOTAL = 'total'.freeze

      def self.each_a(kind) ->(parts) { parts.to_h.transform_values { |part| kind.from_data_hash(part) unless part.empty? } } end
      private_class_method :each_a

      fields :host
      fields :time, from: TIME
      fields :configuration_version, :transaction_uuid, :report_format, :puppet_version, :status
      fields :transaction_completed, :noop, :noop_pending, :environment
      fields :logs, from: ->(lines) { Array(lines).map { |line| Util::Log.from_data_hash(line) } }
      fields :metrics, from: each_a(Util::Metric)
      fields :resource_statuses, from: each_a(Resource::Status)
      fields :corrective_change
      fields :server_used, :catalog_uuid, :code_id, :job_id, :cached_catalog_status, optional: true
      attr_reader :initial_environment, :resources_failed_to_generate

      def name() host end

      def raw_summary
        figures = @metrics.values.to_h do |metric|
          numbers = metric.values.to_h { |name, _, number| [name.to_s, number] }
          numbers[TOTAL] ||= 0 unless metric.name == 'time'
          [metric.name, numbers]
        end
        figures['time'] = figures.fetch('time', {}).merge('last_run' => Time.now.to_i)
        application = { 'run_mode' => 'server', 'initial_environment' => nil, 'converged_environment' => environment }
        { 'version' => { 'config' => configuration_version, 'puppet' => Puppet.version }, 'application' => application, **figures }
      end

      # As `--summarize` prints it.
      def summary
        raw_summary.sort.flat_map do |family, figures|
          shown = figures.reject { |_, figure| figure == 0 }.sort_by { |name, figure| [name == TOTAL ? 1 : 0, figure.to_s] }
          lines = shown.map do |name, figure|
            "   #{"#{Util::Metric.labelize(name)}:".rjust(15)} #{figure.is_a?(Float) ? format('%.2f', figure) : figure}\n"
          end
          ["#{Util::Metric.labelize(family)}:\n", *lines]
        end.join
      end

      # As with `--detailed-exitcodes`, or -1 for a run that counted nothing.
      def exit_status
        changes, resources = @metrics.values_at('changes', 'resources')
        return -1 unless changes && resources

        failures = resources['failed'] + resources['failed_to_restart']
        (changes[TOTAL].positive? ? 2 : 0) + (failures.positive? ? 4 : 0)
      end
    end
  end

  # The report processors that have been loaded.
  class Reports
    extend Bunraku::Incomplete

    # What the body of a processor may call.
    module Described
      attr_accessor :doc

      def desc(text) self.doc = text end
    end

    @processors = {}

    class << self
      def report(name) @processors[name.to_sym] end

      def register_report(name, _options = {}, &body)
        processor = @processors[name.to_sym] = ::Module.new.extend(Described)
        processor.define_method(:report_name) { name.to_sym }
        processor.module_eval(&body) if body
      end
    end
  end
end

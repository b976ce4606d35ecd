module Puppet
  # The parent of providers whose things are lines of files. Each class holds the records of all its files.
  class Provider::ParsedFile < Provider
    extend Util::FileParsing

    class << self
      attr_accessor :default_target, :target, :raise_prefetch_errors

      def initvars
        super
        @records = []
        @target_objects = {}
        @modified = []
        @unreadable = {}
        @backed_up = []
      end

      def resource_type=(type)
        super
        mk_resource_methods
      end

      def filetype() @filetype || Util::FileType.filetype(:flat) end

      def filetype=(kind)
        @filetype = kind.is_a?(Class) ? kind : Util::FileType.filetype(kind)
        raise Bunraku::Unsupported, "The filetype #{kind}" unless @filetype
      end

      # An attribute that is no field of the record is always as it should be.
      def mk_resource_methods
        (resource_type.validproperties + resource_type.parameters).each do |attribute|
          define_method(attribute) do
            @property_hash[attribute] || (self.class.valid_attr?(self.class.name, attribute) ? :absent : resource&.should(attribute))
          end
          define_method("#{attribute}=") do |value|
            mark_target_modified
            @property_hash[attribute] = value
          end
        end
      end

      # What a provider may override.
      def header() "# HEADER: Puppet code manages this file, and last wrote it at #{Time.now}.\n# HEADER: Edits may be undone.\n" end
      def native_header_regex() nil end
      def drop_native_header() false end
      def default_mode() nil end
      def skip_record?(record) record_type(record[:record_type]).text? end
      def resource_for_record(record, resources) resources[record[:name]] if record[:name] end

      def clear() [@records, @target_objects].each(&:clear) end
      def clean(record) record.reject { |field, _| %i[record_type on_disk].include?(field) } end
      def record?(name) @records.find { |record| record[:name] == name } end
      def target_records(target) @records.select { |record| record[:target] == target } end
      def target_object(target) @target_objects[target] ||= filetype.new(target, *default_mode) end
      def modified(target) @modified |= [target] end
      def instances() prefetch_all_targets(nil).reject { |record| skip_record?(record) }.map { |record| new(record) } end
      def prefetch_all_targets(resources) targets(resources).flat_map { |target| prefetch_target(target) } end

      def targets(resources = nil)
        raise DevError, "The provider #{name} needs a default_target" unless default_target

        [default_target, *@target_objects.keys, *resources&.values&.map { |each| each.should(:target) }].compact.uniq
      end

      def prefetch(resources = nil)
        @records = prefetch_all_targets(resources)
        match_providers_with_resources(resources) if resources
      end

      # A provider's `match` may pair a nameless record with a resource, each once.
      def match_providers_with_resources(resources)
        unpaired = resources.dup
        @records.reject { |record| skip_record?(record) }.each do |record|
          resource = resource_for_record(record, resources)
          if resource.nil? && respond_to?(:match) && (resource = match(record, unpaired))
            unpaired.delete(resource.title)
            record[:name] = resource[:name]
          end
          resource.provider = new(record) if resource
        end
      end

      def prefetch_target(target)
        records = readable_records(target).each { |record| record.update(on_disk: true, target: target, ensure: :present) }
        respond_to?(:prefetch_hook) ? prefetch_hook(records) : records
      end

      def retrieve(target)
        outer = @target
        @target = target
        text = target_object(target).read
        text.nil? || text.empty? ? [] : parse(text)
      ensure
        @target = outer
      end

      def flush(record)
        unless record[:on_disk]
          @records << record.update(on_disk: true)
          modified(record[:target] || default_target)
        end
        @modified.sort_by(&:to_s).each { |target| flush_target(@modified.delete(target)) }
      end

      # What could not be read is never written, as that would lose it.
      def flush_target(target)
        raise Puppet::Error, "#{target} is left as it is, since it could not be read: #{@unreadable[target]}" if @unreadable[target]

        backup_target(target)
        target_object(target).write(to_file(target_records(target).reject { |record| record[:ensure] == :absent }))
      end

      def backup_target(target)
        return if @backed_up.include?(target) || !target_object(target).respond_to?(:backup)

        target_object(target).backup
        @backed_up << target
      end

      # Another program's header must stay the first lines.
      def to_file(records)
        text = super
        theirs = native_header_regex&.match(text) or return header + text
        [(theirs[0] unless drop_native_header), header, theirs.pre_match, theirs.post_match].join
      end

      private

      def readable_records(target)
        retrieve(target)
      rescue Util::FileType::FileReadError => e
        @unreadable[target] = e.message
        []
      end
    end

    attr_accessor :property_hash

    def initialize(subject)
      super
      return unless @property_hash.empty?

      @property_hash = self.class.record?(resource[:name]) || { record_type: self.class.name, ensure: :absent }
    end

    def record_type() @property_hash[:record_type] end
    def exists?() ![nil, :absent].include?(@property_hash[:ensure]) end
    def prefetch() self.class.prefetch(resource[:name] => resource) end

    def create
      wanted = resource.class.validproperties.to_h { |name| [name, resource.should(name)] }
      @property_hash.update(wanted.select { |_, value| value })
      mark_target_modified
    end

    def destroy
      self.ensure = :absent
    end

    def flush
      @property_hash[:target] ||= (resource.should(:target) || self.class.default_target).tap { |target| self.class.modified(target) }
      resource.class.key_attributes.each { |key| @property_hash[key] ||= resource[key] }
      self.class.flush(@property_hash)
    end

    private

    # A line that moves changes two files.
    def mark_target_modified
      ([resource&.should(:target), @property_hash[:target]] - [nil, :absent]).each { |target| self.class.modified(target) }
    end
  end
end

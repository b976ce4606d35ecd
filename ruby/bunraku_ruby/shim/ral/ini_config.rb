module Puppet
  module Util
    # INI files that are edited section by section, as yumrepo's provider does. Subclasses use the instance variables.
    module IniConfig
      class IniParseError < Puppet::Error; include ExternalFileError; end

      # Its entries are comment lines, and pairs of a key and a value.
      class Section
        attr_reader :name, :file, :entries
        attr_writer :destroy

        def initialize(name, file)
          @name = name
          @file = file
          @entries = []
        end

        def destroy?() @destroy || false end
        def dirty?() @dirty || destroy? end
        def mark_dirty() @dirty = true end
        def mark_clean() @dirty = false end
        def add_line(line) entries << line end
        def [](key) entries.assoc(key)&.last end

        def []=(key, value)
          entries << [key] unless entries.assoc(key)
          entries.assoc(key)[1] = value
          mark_dirty
        end

        def format
          return '' if destroy?

          lines = entries.map { |entry| entry.is_a?(Array) ? ("#{entry.join('=')}\n" unless entry.last.nil?) : entry }
          "[#{name}]\n#{lines.join}"
        end
      end

      # One file.
      class PhysicalFile
        attr_reader :filetype, :contents
        attr_accessor :destroy_empty, :file_collection

        def initialize(file, options = {})
          @file = file
          @filetype = FileType.filetype(:flat).new(file)
          @destroy_empty = options[:destroy_empty]
          @contents = []
        end

        def read() parse(filetype.read) end
        def sections() contents.grep(Section) end
        def get_section(name) sections.find { |section| section.name == name } end
        def format() contents.map { |part| part.is_a?(Section) ? part.format : part }.join end

        def parse(text)
          text.each_line.with_index(1).reduce(nil) { |key, (line, number)| take(line, key, number) }
          sections.each(&:mark_clean)
        end

        def add_section(name)
          raise IniParseError.new("There are two sections #{name}", @file) if section_exists?(name)

          Section.new(name, @file).tap { |section| contents << section }
        end

        def store
          if destroy_empty && sections.all?(&:destroy?) then filetype.remove
          elsif sections.any?(&:dirty?) then filetype.write(self.format)
          end
          sections.each(&:mark_clean)
        end

        private

        def section_exists?(name) [self, file_collection].compact.any? { |holder| holder.get_section(name) } end

        # `key` is the one that an indented line would continue. Gives the next such key.
        def take(line, key, number)
          section = sections.last
          if line.match?(/\A(?:[#;]|\s*\z|\s*rem\s)/i)
            (section&.entries || contents) << line
          elsif key && line.match?(/\A\s/)
            section[key] += "\n#{line.chomp}"
          elsif (name = line[/\A\[([^\]]+)\]/, 1])
            add_section(name)
            return
          elsif section && (pair = line.match(/\A\s*([^\s=]+)\s*=(.*)/))
            section[key = pair[1]] = pair[2].strip
          else
            raise IniParseError.new('This line is neither a section nor a setting of one', @file, number)
          end
          key
        end
      end

      # Several files, among which each section's name is unique.
      class FileCollection
        attr_reader :files

        def initialize() @files = {} end
        def read(file) new_physical_file(file).read end
        def store() files.each_value(&:store) end
        def each_file(&block) files.keys.each(&block) end
        def each_section(&block) files.values.flat_map(&:sections).each(&block) end
        def get_section(name) files.values.filter_map { |file| file.get_section(name) }.last end
        alias [] get_section
        def include?(name) !get_section(name).nil? end
        def add_section(name, file) (files[file] || new_physical_file(file)).add_section(name) end

        private

        def new_physical_file(file) files[file] = PhysicalFile.new(file).tap { |made| made.file_collection = self } end
      end

      File = FileCollection
    end
  end
end

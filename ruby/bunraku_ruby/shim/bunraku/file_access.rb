module Bunraku
  # Tells Python of each file that Ruby code is about to use, so that it is on record like any other input.
  module FileAccess
    @noted = {}
    @recording = true

    class << self
      def wrote?() @wrote end
      def recording?() @recording end

      # Around the loading of Ruby's own libraries.
      def unrecorded
        before = @recording
        @recording = false
        yield
      ensure
        @recording = before
      end

      # `use` is load, read, write, test or list. Python answers first, so it never records a newer file than was used.
      # Gives the path to use: a deploy may swap the environment's link, and the compile keeps to the version that it has.
      def note(use, path)
        @wrote = true if use == 'write'
        return path unless @recording && (path.is_a?(String) || path.respond_to?(:to_path))

        unless Channel.usable?
          Outside.effect('a file, in another thread')
          return path
        end

        whole = File.absolute_path(path)
        return path unless Libraries.sites?(whole)

        @noted.fetch([use, whole]) { |key| @noted[key] = Channel.ask('file', use, whole.dup.force_encoding('UTF-8')) } || path
      end

      def note_open(path, mode)
        writes = mode.is_a?(Integer) ? mode.anybits?(File::WRONLY | File::RDWR) : mode.to_s.match?(/\A(?:[wa]|r.?\+)/)
        note(writes ? 'write' : 'read', path)
      end

      # Has each of these methods note its first argument.
      def intercept(owner, use, names)
        hooks = Module.new
        names.select { |name| owner.respond_to?(name) }.each do |name|
          hooks.define_method(name) do |*arguments, &block|
            Outside.effect('another program') if equal?(IO) && arguments.first.to_s.start_with?('|')
            arguments[0] = FileAccess.note(use, arguments.first) unless arguments.empty?
            super(*arguments, &block)
          end
          hooks.send(:ruby2_keywords, name)
        end
        owner.singleton_class.prepend(hooks)
      end
    end

    # For File.new and File.open.
    module Opening
      def initialize(path, *arguments, **options)
        path = FileAccess.note_open(path, arguments.first || options[:mode])
        super
      end
    end

    # For Kernel#open, whose argument may also be a command.
    module KernelOpening
      private def open(path, *arguments, **options)
        if path.to_s.start_with?('|') then Outside.effect('another program')
        else path = FileAccess.note_open(path, arguments.first || options[:mode])
        end
        super
      end
    end

    # A pattern's result depends on the folder before its first wildcard, and on each that the search goes into.
    module Globbing
      def self.search(pattern, base)
        start = File.dirname("#{pattern[/\A[^*?\[{]*/]}.")
        folder = File.absolute_path(start, base)
        pinned = FileAccess.note('list', folder)
        moved = pinned != folder && pattern.start_with?('/')
        run = lambda do |wanted|
          found = yield moved ? pinned.gsub(/[*?\[{\\]/) { |sign| "\\#{sign}" } + wanted.delete_prefix(start) : wanted
          moved ? found.map { |path| start + path.delete_prefix(pinned) } : found
        end
        folder_patterns(pattern).each do |folders|
          run.call(folders).each { |path| FileAccess.note('list', File.absolute_path(path, base)) }
          # A file there may give way to a folder of the same name.
          entries = folders.end_with?('**/') ? "#{folders}*" : folders.chop
          run.call(entries).each { |path| FileAccess.note('test', File.absolute_path(path, base)) }
        end
        run.call(pattern)
      end

      # Each start of the pattern that ends with a slash, from its first wildcard on.
      def self.folder_patterns(pattern)
        first = pattern.index(/[*?\[{]/) or return []
        alternatives(pattern).flat_map { |each| (first...each.size).filter_map { |at| each[0..at] if each[at] == '/' } }.uniq
      end

      def self.alternatives(pattern)
        braces = pattern.match(/(?<!\\)\{([^{}]*)\}/) or return [pattern]
        (braces[1].empty? ? [''] : braces[1].split(',', -1)).flat_map do |choice|
          alternatives(braces.pre_match + choice + braces.post_match)
        end
      end

      def glob(patterns, *flags, **options, &block)
        found = (patterns.is_a?(Array) ? patterns : [patterns]).flat_map do |pattern|
          Globbing.search(File.path(pattern), options[:base]) { |used| super(used, *flags, **options, &nil) }
        end
        block ? found.each(&block) && nil : found
      end

      def [](*patterns, **options) glob(patterns, **options) end
    end

    intercept(IO, 'read', %i[read binread readlines foreach])
    intercept(IO, 'write', %i[write binwrite])
    [File, FileTest].each { |owner| intercept(owner, 'test', %i[exist? exists? file? directory? readable? readable_real?]) }
    intercept(Dir, 'test', %i[exist? exists?])
    intercept(Dir, 'list', %i[entries children each_child foreach])
    File.prepend(Opening)
    Object.include(KernelOpening)
    Kernel.singleton_class.prepend(KernelOpening.dup.tap { |hooks| hooks.send(:public, :open) })
    Dir.singleton_class.prepend(Globbing)
  end
end

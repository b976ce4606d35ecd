require 'tempfile'

module Puppet
  # Reading a `source`: a path, or a URL of the server's or of the web.
  module FileServing
    extend Bunraku::Incomplete

    Metadata = Struct.new(:source, :ftype, :checksum) do
      def self.indirection() self end
      def self.find(source, *) Bunraku::Channel.ask('source', source.to_s)&.then { |found| new(source, *found) } end
    end

    Content = Struct.new(:source) do
      def self.indirection() self end
      def self.find(source, *) new(source) if Metadata.find(source) end

      # Through a file, as a source may be large.
      def content
        @content ||= Tempfile.create('source') do |file|
          Bunraku::Channel.ask('download', source.to_s, file.path)
          File.binread(file.path)
        end
      end
    end
  end
end

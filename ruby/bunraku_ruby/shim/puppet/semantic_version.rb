# SemVer and SemVerRange values, under the names of the gem that Puppet keeps them in. Python has the rules.
module SemanticPuppet
  extend Bunraku::Incomplete

  class Version
    include Comparable
    include Bunraku::Incomplete::Instances

    class ValidationFailure < ArgumentError; end

    attr_reader :major, :minor, :patch, :prerelease, :build

    def self.parse(text)
      Bunraku::Channel.ask('type', 'version', text.to_s) or raise ValidationFailure, "'#{text}' is not a semantic version"
    end

    def self.valid?(text) !Bunraku::Channel.ask('type', 'version', text.to_s).nil? end

    def initialize(major, minor, patch, prerelease = nil, build = nil)
      @major = major
      @minor = minor
      @patch = patch
      @prerelease = prerelease && Array(prerelease).join('.')
      @build = build && Array(build).join('.')
    end

    def next(part)
      case part
      when :major then Version.new(major + 1, 0, 0)
      when :minor then Version.new(major, minor + 1, 0)
      when :patch then Version.new(major, minor, patch + 1)
      end
    end

    def stable?() prerelease.nil? end
    def to_stable() Version.new(major, minor, patch, nil, build) end
    def to_s() [[[major, minor, patch].join('.'), *prerelease].join('-'), *build].join('+') end
    def <=>(other) Bunraku::Channel.ask('type', 'order', self, other) if other.is_a?(Version) end
    def ==(other) other.is_a?(Version) && other.to_s == to_s end
    alias eql? ==
    def hash() to_s.hash end
    def bunraku_parts() ['semver', major, minor, patch, prerelease, build] end

    Bunraku::Values.decoder('semver') { |*parts| new(*parts) }
  end

  class VersionRange < Bunraku::Values::Held
    include Bunraku::Incomplete::Instances

    def self.parse(text)
      Bunraku::Channel.ask('type', 'version range', text.to_s)
    rescue Puppet::ParseError => e
      raise ArgumentError, e.message
    end

    def include?(version) Bunraku::Channel.ask('type', 'in range', self, version) end
    alias member? include?
    alias cover? include?
    alias === include?

    Bunraku::Values.decoder('semver range') { |number, text| new(number, text) }
  end
end

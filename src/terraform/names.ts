/** The provider appends this many characters to a name prefix. They sort by time. */
export const NAME_SUFFIX_LENGTH = 26;

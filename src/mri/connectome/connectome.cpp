namespace tracta {}

namespace xpk::storage {}

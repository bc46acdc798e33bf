namespace xpk::topology {}

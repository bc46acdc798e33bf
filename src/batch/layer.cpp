namespace xpk::batch {}
